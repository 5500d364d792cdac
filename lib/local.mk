# The layers, each an archive. A layer uses only those after it in $(LAYERS), and
# tests/command/layers.bats says which. A program links only the members that it calls.
LAYERS = lib/libgate.a lib/libread.a lib/libslurm.a lib/libstate.a \
	lib/libplan.a lib/libhealth.a lib/libmodel.a lib/libbase.a
noinst_LIBRARIES = $(LAYERS)

lib_libbase_a_SOURCES = \
	lib/base/arena.c lib/base/arena.h \
	lib/base/cgroup.c lib/base/cgroup.h \
	lib/base/child.c lib/base/child.h \
	lib/base/child_fork.c \
	lib/base/clock.h \
	lib/base/file.c lib/base/file.h \
	lib/base/hosts.c lib/base/hosts.h \
	lib/base/ipv4.c lib/base/ipv4.h \
	lib/base/number.c lib/base/number.h \
	lib/base/record.c lib/base/record.h \
	lib/base/sysroot.c lib/base/sysroot.h \
	lib/base/text.c lib/base/text.h \
	lib/base/words.c lib/base/words.h

lib_libmodel_a_SOURCES = \
	lib/model/cable.c lib/model/cable.h \
	lib/model/candidates.c lib/model/candidates.h \
	lib/model/card_events.c lib/model/card_events.h \
	lib/model/config.c lib/model/config.h \
	lib/model/config_keys.c lib/model/config_keys.h \
	lib/model/config_records.c lib/model/config_records.h \
	lib/model/finding.c lib/model/finding.h \
	lib/model/finding_table.h \
	lib/model/gids.h \
	lib/model/gpu_rails.c lib/model/gpu_rails.h \
	lib/model/incident.c lib/model/incident.h \
	lib/model/ipoib.c lib/model/ipoib.h \
	lib/model/key_table.h \
	lib/model/library_settings.h \
	lib/model/meter.h \
	lib/model/names.c lib/model/names.h \
	lib/model/nearness.c lib/model/nearness.h \
	lib/model/node.c lib/model/node.h \
	lib/model/node_records.c lib/model/node_records.h \
	lib/model/oneslurm.c lib/model/oneslurm.h \
	lib/model/options.c lib/model/options.h \
	lib/model/pool.c lib/model/pool.h \
	lib/model/pool_settle.c \
	lib/model/probe_answer.c lib/model/probe_answer.h \
	lib/model/probe_request.c lib/model/probe_request.h \
	lib/model/selftest.c lib/model/selftest.h \
	lib/model/stack_table.h \
	lib/model/ucx_tls.c lib/model/ucx_tls.h

lib_libhealth_a_SOURCES = \
	lib/health/baseline.c lib/health/baseline.h \
	lib/health/baseline_fabric.c lib/health/baseline_fabric.h \
	lib/health/baseline_tag.c lib/health/baseline_tag.h \
	lib/health/comment.c lib/health/comment.h \
	lib/health/drain.c lib/health/drain.h \
	lib/health/history.c lib/health/history.h \
	lib/health/hold.c lib/health/hold.h \
	lib/health/jobs.c lib/health/jobs.h \
	lib/health/judge.c lib/health/judge.h \
	lib/health/judge_baseline.c \
	lib/health/judge_card.c \
	lib/health/judge_fabric.c \
	lib/health/judge_ipoib.c \
	lib/health/judge_link.c \
	lib/health/judge_pcie.c \
	lib/health/judge_presence.c \
	lib/health/judge_reach.c \
	lib/health/judge_roce.c \
	lib/health/metrics.c lib/health/metrics.h \
	lib/health/old_formats.c lib/health/old_formats.h \
	lib/health/peers.c lib/health/peers.h \
	lib/health/rails.c lib/health/rails.h \
	lib/health/reach.c lib/health/reach.h \
	lib/health/reason.c lib/health/reason.h \
	lib/health/recovery.c lib/health/recovery.h \
	lib/health/rules.c lib/health/rules.h \
	lib/health/shape.c lib/health/shape.h \
	lib/health/situation.h \
	lib/health/tag.c lib/health/tag.h \
	lib/health/verdict.h \
	lib/health/waivers.c lib/health/waivers.h \
	lib/health/wear.c lib/health/wear.h

lib_libplan_a_SOURCES = \
	lib/plan/choose.c lib/plan/choose.h \
	lib/plan/ending.c lib/plan/ending.h \
	lib/plan/fence.c \
	lib/plan/hca_list.c lib/plan/hca_list.h \
	lib/plan/job_nodes.c lib/plan/job_nodes.h \
	lib/plan/memlock.c lib/plan/memlock.h \
	lib/plan/openmpi_ban.c \
	lib/plan/plan.h \
	lib/plan/stack_ipoib.c \
	lib/plan/stack_libfabric.c \
	lib/plan/stack_nccl.c \
	lib/plan/stack_nvshmem.c \
	lib/plan/stack_openmpi.c \
	lib/plan/stack_ucx.c \
	lib/plan/stacks.c lib/plan/stacks.h \
	lib/plan/step.c \
	lib/plan/task.c \
	lib/plan/task_gpus.c lib/plan/task_gpus.h \
	lib/plan/traffic.c lib/plan/traffic.h \
	lib/plan/ucx_devices.c lib/plan/ucx_devices.h \
	lib/plan/variables.c lib/plan/variables.h

lib_libstate_a_SOURCES = \
	lib/state/baseline_dir.c lib/state/baseline_dir.h \
	lib/state/config_copy.c lib/state/config_copy.h \
	lib/state/records.c lib/state/records.h \
	lib/state/saved_fabric.c lib/state/saved_fabric.h \
	lib/state/saved_jobs.c lib/state/saved_jobs.h \
	lib/state/state.c lib/state/state.h \
	lib/state/state_lines.c lib/state/state_lines.h \
	lib/state/step_note.c lib/state/step_note.h \
	lib/state/store.c lib/state/store.h \
	lib/state/stuck.c lib/state/stuck.h \
	lib/state/vpd_file.c lib/state/vpd_file.h

lib_libslurm_a_SOURCES = \
	lib/slurm/accounting.c lib/slurm/accounting.h \
	lib/slurm/accounting_rows.c lib/slurm/accounting_rows.h \
	lib/slurm/command.c lib/slurm/command.h \
	lib/slurm/job_record.c lib/slurm/job_record.h \
	lib/slurm/jobs.c lib/slurm/jobs.h \
	lib/slurm/nodes.c lib/slurm/nodes.h \
	lib/slurm/output.c lib/slurm/output.h

lib_libread_a_SOURCES = \
	lib/read/config_file.c lib/read/config_file.h \
	lib/read/config_in_force.c lib/read/config_in_force.h \
	lib/read/facts.c lib/read/facts.h \
	lib/read/gids.c lib/read/gids.h \
	lib/read/library_files.c lib/read/library_files.h \
	lib/read/linkage.c \
	lib/read/locate.c lib/read/locate.h \
	lib/read/openmpi.c lib/read/openmpi.h \
	lib/read/probe.c lib/read/probe.h \
	lib/read/slurm_processes.c lib/read/slurm_processes.h \
	lib/read/uverbs.c lib/read/uverbs.h \
	lib/read/watcher.c lib/read/watcher.h

lib_libgate_a_SOURCES = \
	lib/gate/act.c \
	lib/gate/check.c \
	lib/gate/jobs.c \
	lib/gate/notify.c \
	lib/gate/reading.c \
	lib/gate/report.c \
	lib/gate/run.h \
	lib/gate/writer.c
