AC_PREREQ([2.69])
AC_INIT([slurm-ib], [0.3.0])
AC_CONFIG_SRCDIR([lib/model/node.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkg-config])])
PKG_PROG_PKG_CONFIG

IB_WITH_SLURM
IB_WITH_UCX
IB_BUILD_FLAGS

# Only the headers: the probe loads these libraries at run time, on compute nodes.
AC_CHECK_HEADER([infiniband/verbs.h], [],
	[AC_MSG_ERROR([infiniband/verbs.h is missing: install libibverbs-dev (Debian) or rdma-core-devel (RHEL)])])
AC_CHECK_HEADER([infiniband/umad.h], [],
	[AC_MSG_ERROR([infiniband/umad.h is missing: install libibumad-dev (Debian) or rdma-core-devel (RHEL)])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
PKG_CHECK_MODULES([JSON], [json-c], [],
	[AC_MSG_ERROR([json-c is missing: install pkg-config and libjson-c-dev (Debian) or json-c-devel (RHEL)])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
	[AC_MSG_NOTICE([for "make check", install libcmocka-dev (Debian) or libcmocka-devel (RHEL)])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
