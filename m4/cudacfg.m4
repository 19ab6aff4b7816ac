# CUDACFG_CHECK([OPTIONS], [ACTION-IF-FOUND], [ACTION-IF-NOT-FOUND])
#
# Asks cudacfg for a consistent CUDA and cuDNN. OPTIONS are cudacfg's, such as
# [--cuda '>=12' --cudnn 9]. Without ACTION-IF-NOT-FOUND, having none is an error.
#
# Adds --with-cuda=SPEC, --with-cudnn=SPEC and --with-cuda-arch=LIST to configure, which
# replace the same options in OPTIONS. Substitutes:
#
#   CUDNN_CFLAGS, CUDNN_LIBS     for the C or C++ compiler
#   NVCC, NVCC_FLAGS, NVCC_LIBS  for nvcc; empty if the stack has none
#
# This file is under the MIT licence, like the rest of cudacfg.

#serial 1

AC_DEFUN([CUDACFG_CHECK], [
	AC_ARG_VAR([CUDACFG], [the cudacfg program])
	AC_PATH_PROG([CUDACFG], [cudacfg])
	AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=SPEC], [CUDA's version, range or path])])
	AC_ARG_WITH([cudnn], [AS_HELP_STRING([--with-cudnn=SPEC], [cuDNN's version, range or path])])
	AC_ARG_WITH([cuda-arch], [AS_HELP_STRING([--with-cuda-arch=LIST], [GPUs to build for, such as sm_86])])

	cudacfg_ask() {
		cudacfg_command=$[]1
		shift
		AS_CASE([$with_cuda], ['' | yes], [], [set -- "$[]@" --cuda "$with_cuda"])
		AS_CASE([$with_cudnn], ['' | yes], [], [set -- "$[]@" --cudnn "$with_cudnn"])
		AS_CASE([$with_cuda_arch], ['' | yes | no], [], [set -- "$[]@" --arch "$with_cuda_arch"])
		"$CUDACFG" "$cudacfg_command" $1 "$[]@"
	}

	AC_MSG_CHECKING([for CUDA and cuDNN])
	AS_IF([test "x$with_cuda" = xno || test "x$with_cudnn" = xno],
		[cudacfg_problem="CUDA was turned off"],
	[test -z "$CUDACFG"],
		[cudacfg_problem="cudacfg is not on PATH"],
		[cudacfg_problem=$(cudacfg_ask flags --libs 2>&1 >/dev/null) && cudacfg_problem=])

	AS_IF([test -z "$cudacfg_problem"], [
		CUDNN_CFLAGS=$(cudacfg_ask flags --cflags 2>&AS_MESSAGE_LOG_FD)
		CUDNN_LIBS=$(cudacfg_ask flags --libs 2>&AS_MESSAGE_LOG_FD)
		NVCC=$(cudacfg_ask write --format make - 2>&AS_MESSAGE_LOG_FD | sed -n 's/^NVCC := //p')
		AS_IF([test -n "$NVCC"], [
			NVCC_FLAGS=$(cudacfg_ask flags --nvcc --cflags 2>&AS_MESSAGE_LOG_FD)
			NVCC_LIBS=$(cudacfg_ask flags --nvcc --libs 2>&AS_MESSAGE_LOG_FD)
		])
		AC_MSG_RESULT([yes])
		$2
	], [
		AC_MSG_RESULT([no])
		m4_default([$3], [AC_MSG_ERROR([$cudacfg_problem])])
	])
	AC_SUBST([CUDNN_CFLAGS])
	AC_SUBST([CUDNN_LIBS])
	AC_SUBST([NVCC])
	AC_SUBST([NVCC_FLAGS])
	AC_SUBST([NVCC_LIBS])
])
