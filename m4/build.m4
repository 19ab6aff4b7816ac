# Macros for cudacfg's own build. cudacfg.m4 is the one for other projects.

# CUDACFG_WARNING_FLAGS(FLAGS)
# Substitutes WARNING_CFLAGS with those of FLAGS that the compiler knows.
AC_DEFUN([CUDACFG_WARNING_FLAGS], [
	cudacfg_saved_CFLAGS=$CFLAGS
	for cudacfg_flag in m4_normalize([$1]); do
		AC_MSG_CHECKING([whether $CC accepts $cudacfg_flag])
		CFLAGS="$cudacfg_saved_CFLAGS -Werror $cudacfg_flag"
		AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int declared;]])],
			[AC_MSG_RESULT([yes]); WARNING_CFLAGS="$WARNING_CFLAGS $cudacfg_flag"],
			[AC_MSG_RESULT([no])])
	done
	CFLAGS=$cudacfg_saved_CFLAGS
	AC_SUBST([WARNING_CFLAGS])
])

# CUDACFG_READER_LIBS
# Substitutes READER_LIBS with libyaml and the C++ runtime that toml++ needs. Their archives are
# preferred, because every shared library slows the start of commands that never read a project.
# --enable-standalone accepts only the archives.
AC_DEFUN([CUDACFG_READER_LIBS], [
	AC_ARG_VAR([READER_LIBS], [linker flags for libyaml and the C++ runtime])
	AC_MSG_CHECKING([how to link libyaml and the C++ runtime])
	cudacfg_saved_LIBS=$LIBS
	for cudacfg_libs in \
		"-Wl,-Bstatic $YAML_LIBS -lstdc++ -Wl,-Bdynamic -lm -static-libgcc" \
		"$YAML_LIBS -Wl,-Bstatic -lstdc++ -Wl,-Bdynamic -lm -static-libgcc" \
		"$YAML_LIBS -lstdc++ -lm"; do
		LIBS="$cudacfg_libs $cudacfg_saved_LIBS"
		AS_IF([test -z "$READER_LIBS"], [AC_LINK_IFELSE([AC_LANG_PROGRAM()], [READER_LIBS=$cudacfg_libs])])
		AS_IF([test "x$enable_standalone" = xyes && test -z "$READER_LIBS"],
			[AC_MSG_ERROR([--enable-standalone needs the static archives of $YAML_LIBS -lstdc++])])
	done
	LIBS=$cudacfg_saved_LIBS
	AC_MSG_RESULT([$READER_LIBS])
])

# CUDACFG_LIBRARIES(PREFIX, DESCRIPTION, [MODULE, FUNCTION]...)
# Substitutes PREFIX_CFLAGS and PREFIX_LIBS with the flags of the pkg-config MODULEs, unless the user
# has set PREFIX_LIBS.
AC_DEFUN([CUDACFG_LIBRARIES], [
	AC_ARG_VAR([$1_CFLAGS], [C compiler flags for $2])
	AC_ARG_VAR([$1_LIBS], [linker flags for $2])
	AS_IF([test -z "$$1_LIBS"], [m4_foreach([cudacfg_row], [m4_shift2($@)], [CUDACFG_LIBRARY([$1], cudacfg_row)])])
])

# CUDACFG_LIBRARY(PREFIX, MODULE, FUNCTION)
# Adds one library to PREFIX_CFLAGS and PREFIX_LIBS. Its archive is preferred, because every shared
# library slows the start of every command. --enable-standalone accepts only the archive.
AC_DEFUN([CUDACFG_LIBRARY], [
	AC_MSG_CHECKING([how to link $2])
	PKG_CHECK_EXISTS([$2], [], [
		cudacfg_package=$(sed -n 's/  *module  *m4_bpatsubst([$2], [ .*])$//p' "$srcdir/packaging/build-packages.txt")
		AC_MSG_ERROR([pkg-config does not find $2: install $cudacfg_package, or your distribution's package of it])])
	$1_CFLAGS="$$1_CFLAGS $($PKG_CONFIG --cflags "$2")"
	cudacfg_libs=
	# The archive is also tried alone, since the part that cudacfg calls may need no other library.
	for cudacfg_option in --static ""; do
		AS_IF([test -z "$cudacfg_libs"],
			[CUDACFG_TRY_ARCHIVES([$($PKG_CONFIG $cudacfg_option --libs "$2")], [$3])])
	done
	AS_IF([test -n "$cudacfg_libs"], [],
		[test "x$enable_standalone" = xyes],
		[AC_MSG_ERROR([--enable-standalone needs the static archive of $2; make tarball brings its own])],
		[cudacfg_libs=$($PKG_CONFIG --libs "$2")])
	$1_LIBS="$$1_LIBS $cudacfg_libs"
	AC_MSG_RESULT([$cudacfg_libs])
])

# CUDACFG_TRY_ARCHIVES(FLAGS, FUNCTION)
# Sets cudacfg_libs to take the archives of FLAGS, if a call of FUNCTION links so. glibc stays shared.
AC_DEFUN([CUDACFG_TRY_ARCHIVES], [
	cudacfg_archives=
	cudacfg_shared=
	for cudacfg_flag in $1; do
		AS_CASE([$cudacfg_flag],
			[-lm | -ldl | -lrt | -lpthread | -pthread], [cudacfg_shared="$cudacfg_shared $cudacfg_flag"],
			[cudacfg_archives="$cudacfg_archives $cudacfg_flag"])
	done
	cudacfg_tried="-Wl,-Bstatic$cudacfg_archives -Wl,-Bdynamic$cudacfg_shared"
	cudacfg_saved_LIBS=$LIBS
	LIBS="$cudacfg_tried $LIBS"
	AC_LINK_IFELSE([AC_LANG_CALL([], [$2])], [cudacfg_libs=$cudacfg_tried])
	LIBS=$cudacfg_saved_LIBS
])
