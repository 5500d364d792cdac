# IB_BUILD_FLAGS: warnings, and the hardening that this compiler has.
AC_DEFUN([IB_BUILD_FLAGS], [
WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make every warning an error])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

ib_saved_cflags=$CFLAGS
for flag in -fstack-protector-strong -fstack-clash-protection -fcf-protection \
	-mbranch-protection=standard; do
	AC_MSG_CHECKING([whether $CC takes $flag])
	CFLAGS="$ib_saved_cflags -Werror $flag"
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
		[HARDENING_CFLAGS="$HARDENING_CFLAGS $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
done
CFLAGS=$ib_saved_cflags

# It needs optimisation, and a distribution may have chosen a level already.
AC_MSG_CHECKING([whether to add _FORTIFY_SOURCE])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__
#error
#endif
int unused;])],
	[HARDENING_CFLAGS="$HARDENING_CFLAGS -D_FORTIFY_SOURCE=2"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])

AC_SUBST([WARNING_CFLAGS])
AC_SUBST([HARDENING_CFLAGS])
])
