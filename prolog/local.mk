sbin_PROGRAMS += prolog/slurm-ib-prolog
prolog_slurm_ib_prolog_SOURCES = \
	prolog/check.c \
	prolog/gate.c \
	prolog/log.c \
	prolog/main.c \
	prolog/prolog.h
prolog_slurm_ib_prolog_LDADD = lib/libib.la
