#include "remedy/tool_steps.h"

/* Debian's gcc only recommends them. */
static bool lacks_c_headers(struct machine *machine)
{
	return str_matches(fs_which(machine, "gcc"), "/usr/bin/gcc|/bin/gcc") &&
	       !fs_exists(machine, "/usr/include/stdlib.h");
}

/* Triton takes CC as one program, and otherwise gcc or clang. Activating conda's sets CC. */
bool python_has_compiler(struct machine *machine, const struct python *python)
{
	const char *named = env_get_raw(machine, "CC");

	if (named)
		return fs_which(machine, named);
	if (lacks_c_headers(machine))
		return false;
	return fs_which(machine, "gcc") || fs_which(machine, "clang") ||
	       (python->conda_packages.count && fs_glob(machine, python->prefix, "bin/*-cc").count);
}

bool python_has_header(struct machine *machine, const struct python *python)
{
	return !python->version.count ||
	       fs_glob(machine, python->base_prefix,
	               str_fmt("include/python%s*/Python.h", version_text(python->version)))
	               .count;
}

struct step *step_for_system_package(struct machine *machine, const char *debian, const char *other)
{
	if (fs_exists(machine, "/var/lib/dpkg/status"))
		return step_for_packages(STEP_INSTALL, installer_of_system(),
		                         strlist_split(debian, " "));
	return step_advise("install %s", other);
}

struct step *step_for_compiler(struct machine *machine, const struct python *python)
{
	if (env_get_raw(machine, "CC") && (fs_which(machine, "gcc") || fs_which(machine, "clang")))
		return step_set_variable("CC", NULL);
	if (python->conda_packages.count)
		return step_for_packages(STEP_INSTALL,
		                         installer_of_conda_prefix(machine, python->prefix),
		                         STRLIST("gcc"));
	return step_for_tool(machine, "gcc");
}

struct step *step_for_python_header(struct machine *machine, const struct python *python)
{
	const char *version = version_text(python->version);

	if (!str_matches(python->base_prefix, "/usr|/"))
		return step_advise("install the Python in %s again, with its headers",
		                   python->base_prefix);
	return step_for_system_package(machine, str_fmt("python%s-dev", version),
	                               str_fmt("the development package of Python %s", version));
}

const char *compiler_absence(struct machine *machine)
{
	const char *named = env_get_raw(machine, "CC");

	if (!named && lacks_c_headers(machine))
		return "gcc lacks the C library's headers, such as /usr/include/stdlib.h";
	return named ? str_fmt("CC is '%s', which is not a program", named)
	             : "there is no gcc or clang on PATH, and CC is not set";
}

const char *python_header(const struct python *python)
{
	return str_fmt("%s/include/python%s/Python.h", python->base_prefix,
	               version_text(python->version));
}

struct step *step_for_tool(struct machine *machine, const char *program)
{
	static const struct {
		const char *programs, *debian, *other;
	} tools[] = {
		{ "gcc|cc|*-linux-gnu-gcc", "gcc libc6-dev", "gcc and the C library's headers" },
		{ "g++|c++|*-linux-gnu-g++", "g++", "g++" },
		{ "ninja", "ninja-build", "ninja" },
		{ "cmake", "cmake", "CMake" },
		{ "make", "make", "make" },
	};

	for (size_t i = 0; program && i < ARRAY_SIZE(tools); i++)
		if (str_matches(program, tools[i].programs))
			return step_for_system_package(machine, tools[i].debian, tools[i].other);
	return NULL;
}
