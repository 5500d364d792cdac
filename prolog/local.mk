sbin_PROGRAMS += prolog/slurm-ib-prolog
prolog_slurm_ib_prolog_SOURCES = prolog/main.c
prolog_slurm_ib_prolog_LDADD = $(LAYERS)
