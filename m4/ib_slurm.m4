# IB_WITH_SLURM: finds scontrol, Slurm's headers, its plugin directory and its configuration directory.
# Each is first sought beside scontrol, so that a Slurm under /opt needs only to be on the PATH.
AC_DEFUN([IB_WITH_SLURM], [
AC_ARG_WITH([scontrol], [AS_HELP_STRING([--with-scontrol=FILE], [Slurm's scontrol command])],
	[SCONTROL=$withval], [AC_PATH_PROG([SCONTROL], [scontrol])])
AS_IF([test -z "$SCONTROL"],
	[AC_MSG_ERROR([scontrol is missing: install slurm-client (Debian) or slurm (RHEL), or give --with-scontrol=FILE])])
IB_ABSOLUTE([$SCONTROL], [scontrol])
slurm_prefix=$(dirname "$(dirname "$SCONTROL")")
AS_IF([test "$slurm_prefix" = /], [slurm_prefix=/usr])

AC_ARG_WITH([slurm-includedir],
	[AS_HELP_STRING([--with-slurm-includedir=DIR], [the directory that holds slurm/spank.h])],
	[slurmincludedir=$withval
	 AS_IF([test ! -f "$withval/slurm/spank.h"],
		[AC_MSG_ERROR([$withval has no slurm/spank.h: correct --with-slurm-includedir, or install libslurm-dev (Debian) or slurm-devel (RHEL)])])],
	[slurmincludedir=$slurm_prefix/include])
AS_IF([test "$slurmincludedir" != /usr/include && test -f "$slurmincludedir/slurm/spank.h"],
	[SLURM_CPPFLAGS="-isystem $slurmincludedir"])
ib_saved_cppflags=$CPPFLAGS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
AC_CHECK_HEADER([slurm/spank.h], [],
	[AC_MSG_ERROR([slurm/spank.h is missing: install libslurm-dev or slurm-smd-dev (Debian) or slurm-devel (RHEL), or give --with-slurm-includedir=DIR])])
AC_MSG_CHECKING([for Slurm's release])
AC_COMPUTE_INT([slurm_version], [SLURM_VERSION_NUMBER], [#include <slurm/spank.h>],
	[AC_MSG_ERROR([slurm/spank.h names no version: Slurm 22.05 or later is needed])])
SLURM_RELEASE=$(printf '%d.%02d' $((slurm_version >> 16)) $((slurm_version >> 8 & 255)))
AC_MSG_RESULT([$SLURM_RELEASE])
CPPFLAGS=$ib_saved_cppflags

AC_MSG_CHECKING([for Slurm's plugin directory])
AC_ARG_WITH([slurm-plugindir],
	[AS_HELP_STRING([--with-slurm-plugindir=DIR],
		[where spank_ib.so goes @<:@Slurm's own plugin directory; LIBDIR/slurm under a --prefix apart from Slurm's@:>@])],
	[slurmplugindir=$withval
	 IB_ABSOLUTE([$withval], [slurm-plugindir])],
	[AS_IF([test "$prefix" != NONE && test "$prefix" != "$slurm_prefix"],
		[slurmplugindir='${libdir}/slurm'],
		[triplet=$($CC -print-multiarch 2>/dev/null)
		 for directory in "lib/$triplet/slurm-wlm" "lib/$triplet/slurm" lib64/slurm lib/slurm; do
			AS_IF([test -d "$slurm_prefix/$directory"], [slurmplugindir=$slurm_prefix/$directory; break])
		 done])])
AS_IF([test -z "$slurmplugindir"],
	[AC_MSG_ERROR([none under $slurm_prefix: install slurm-wlm-basic-plugins (Debian) or slurm (RHEL), or give --with-slurm-plugindir=DIR])])
AC_MSG_RESULT([$slurmplugindir])

AC_MSG_CHECKING([for Slurm's configuration directory])
AC_ARG_WITH([slurm-confdir],
	[AS_HELP_STRING([--with-slurm-confdir=DIR], [the directory of slurm.conf, where ib.conf is read])],
	[slurmconfdir=$withval
	 IB_ABSOLUTE([$withval], [slurm-confdir])],
	[AS_IF([test -f "$slurm_prefix/etc/slurm.conf"], [slurmconfdir=$slurm_prefix/etc],
		[test -f "$slurm_prefix/etc/slurm/slurm.conf"], [slurmconfdir=$slurm_prefix/etc/slurm],
		[slurmconfdir=/etc/slurm])])
AC_MSG_RESULT([$slurmconfdir])

AC_SUBST([SCONTROL])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_RELEASE])
AC_SUBST([slurmplugindir])
AC_SUBST([slurmconfdir])
])

# IB_ABSOLUTE(PATH, OPTION)
AC_DEFUN([IB_ABSOLUTE],
	[AS_CASE(["$1"], [/*], [], [AC_MSG_ERROR([--with-$2 needs an absolute path, not "$1"])])])
