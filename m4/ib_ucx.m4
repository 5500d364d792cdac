# IB_WITH_UCX: whether to build slurm-ib-ucx, the helper that needs UCX and PMIx.
AC_DEFUN([IB_WITH_UCX], [
AC_ARG_WITH([ucx],
	[AS_HELP_STRING([--without-ucx],
		[leave out the helper that "slurm-ib ping" needs @<:@built if pkg-config finds UCX and PMIx@:>@])],
	[], [with_ucx=check])
ib_ucx_missing=
AS_CASE([$with_ucx],
	[no], [],
	[yes|check],
		[PKG_CHECK_MODULES([UCX], [ucx >= 1.10], [UCX_LIBS="$UCX_LIBS -luct -lucs"],
			[ib_ucx_missing="libucx-dev (Debian) or ucx-devel (RHEL)"])
		 PKG_CHECK_MODULES([PMIX], [pmix], [],
			[ib_ucx_missing="${ib_ucx_missing:+$ib_ucx_missing, and }libpmix-dev (Debian) or pmix-devel (RHEL)"])],
	[AC_MSG_ERROR([--with-ucx takes no directory: add $with_ucx/lib/pkgconfig to PKG_CONFIG_PATH instead])])
AS_IF([test -n "$ib_ucx_missing" && test "$with_ucx" = yes],
		[AC_MSG_ERROR([--with-ucx needs $ib_ucx_missing])],
	[test -n "$ib_ucx_missing"],
		[AC_MSG_WARN([leaving out "slurm-ib ping": to add it, install $ib_ucx_missing])])
AM_CONDITIONAL([HAVE_UCX], [test "$with_ucx" != no && test -z "$ib_ucx_missing"])

# Their headers are not held to our warnings.
UCX_CPPFLAGS=$(echo " $UCX_CFLAGS $PMIX_CFLAGS" | sed 's| -I/usr/include\( \|$\)| |g; s/ -I/ -isystem /g')
AC_SUBST([UCX_CPPFLAGS])
])
