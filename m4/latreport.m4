# LR_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([LR_MISSING],
  [AC_MSG_ERROR([$1 is missing; install $2 (Debian, Ubuntu) or $3 (Fedora), or run ./quickstart])])

# LR_REQUIRE_MODULE(PREFIX, PKG-CONFIG-MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Headers count as the system's, so that our warnings apply to our code alone.
AC_DEFUN([LR_REQUIRE_MODULE],
  [PKG_CHECK_MODULES([$1], [$2], [], [LR_MISSING([$2], [$3], [$4])])
   DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $(echo " $[]$1_CFLAGS" | sed 's/ -I/ -isystem /g')"
   DEPENDENCY_LIBS="$DEPENDENCY_LIBS $[]$1_LIBS"])

# LR_REQUIRE_LIBRARY(LIBRARY, FUNCTION, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([LR_REQUIRE_LIBRARY],
  [AC_CHECK_LIB([$1], [$2], [DEPENDENCY_LIBS="$DEPENDENCY_LIBS -l$1"],
     [LR_MISSING([lib$1], [$3], [$4])])])

# LR_TRY_FLAGS(FLAGS): adds to WARNING_CFLAGS those that the compiler knows.
AC_DEFUN([LR_TRY_FLAGS],
  [lr_saved_cflags=$CFLAGS
   for lr_flag in m4_normalize([$1]); do
     AC_MSG_CHECKING([whether $CC takes $lr_flag])
     CFLAGS="$lr_saved_cflags -Werror $WARNING_CFLAGS $lr_flag"
     AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
       [WARNING_CFLAGS="$WARNING_CFLAGS $lr_flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
   done
   CFLAGS=$lr_saved_cflags])
