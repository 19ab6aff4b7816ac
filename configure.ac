AC_PREREQ([2.69])
# The release's number stands in the conda recipe, which cannot read it from here.
AC_INIT([cudacfg],
	m4_bregexp(m4_quote(m4_include([recipe/recipe.yaml])), [version: \([0-9.]+\)], [\1]))
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability tar-ustar])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
AC_PROG_AWK
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_SYS_LARGEFILE
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
# In a conda environment, GNU libiconv's header stands before glibc's.
AC_CHECK_DECL([libiconv_open], [LIBS="-liconv $LIBS"], [], [[#include <iconv.h>]])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install pkg-config])])
PKG_PROG_PKG_CONFIG
AC_ARG_ENABLE([standalone],
	[AS_HELP_STRING([--enable-standalone],
		[link every library in, so that the program needs only glibc])])
CUDACFG_LIBRARIES([DEPS], [libconfig, inih, libelf and Jansson],
	[[libconfig >= 1.5], [config_read_string]],
	[[inih], [ini_parse]],
	[[libelf], [elf_strptr]],
	[[jansson >= 2.11], [json_loads]])
CUDACFG_LIBRARIES([IMAGE], [libarchive, ISA-L, libzstd and nettle],
	[[libarchive], [archive_read_support_format_tar]],
	[[libisal], [isal_inflate]],
	[[libzstd], [ZSTD_decompressStream]],
	[[nettle], [nettle_sha256_digest]])
CUDACFG_LIBRARIES([PCRE2], [PCRE2], [[libpcre2-8], [pcre2_compile_8]])
PKG_CHECK_MODULES([YAML], [yaml-0.1])

# toml++'s own pkg-config file asks for its shared library, so only its header is looked for.
AC_LANG_PUSH([C++])
CXX="$CXX -std=c++17"
cudacfg_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$DEPS_CFLAGS $CPPFLAGS"
AC_CHECK_HEADER([toml++/toml.h], [],
	[AC_MSG_ERROR([cudacfg needs a C++17 compiler and toml++ 3: install g++ and libtomlplusplus-dev])], [ ])
CPPFLAGS=$cudacfg_saved_CPPFLAGS
AC_LANG_POP
CUDACFG_READER_LIBS

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

CUDACFG_WARNING_FLAGS([-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wno-overlength-strings])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror" WARNING_CXXFLAGS=-Werror])
AC_SUBST([enable_werror])
AC_SUBST([WARNING_CXXFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
