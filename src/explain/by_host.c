#include "explain/by_host.h"

#include "base/bounds.h"
#include "remedy/tool_steps.h"
#include "scan/binary/identity.h"
#include "scan/installs/compiler.h"

enum {
	SMALL_SHM_MIB = 512 /* Docker gives 64 */
};

/* gcc finds the C++ compiler proper only in the folder of its own major. */
static void confirm_cxx(struct clue *clue, struct machine *machine)
{
	const char *path = fs_which(machine, "gcc");
	int major = path ? compiler_identify(machine, path, false)->version.part[0] : 0;

	if (major && str_starts(path, "/usr/bin/") &&
	    !fs_glob(machine, "/usr", str_fmt("lib*/gcc/*/%d*/cc1plus", major)).count)
		clue_settle(clue, "host-tool-missing",
		            str_fmt("%s is GCC %d, which has no cc1plus here", path, major),
		            STEPS(step_for_system_package(
				    machine, str_fmt("g++-%d", major),
				    str_fmt("the C++ compiler of GCC %d", major))));
}

static void confirm_python_header(struct clue *clue, struct machine *machine,
                                  const struct python *python)
{
	if (python && !python_has_header(machine, python))
		clue_settle(clue, "host-tool-missing",
		            str_fmt("there is no %s", python_header(python)),
		            STEPS(step_for_python_header(machine, python)));
}

void confirm_tool(struct clue *clue, const struct diagnosis *diagnosis)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct python *python = diagnosis_python(diagnosis);
	const char *tool = clue_fact(clue, "tool");

	if (str_eq(tool, "cc1plus"))
		confirm_cxx(clue, machine);
	else if (str_eq(tool, "Python.h"))
		confirm_python_header(clue, machine, python);
	else if (str_eq(tool, "CC") && python && !python_has_compiler(machine, python))
		clue_settle(clue, "host-tool-missing", compiler_absence(machine),
		            STEPS(step_for_compiler(machine, python)));
	else if (step_for_tool(machine, tool) && !fs_which(machine, tool))
		clue_settle(clue, "host-tool-missing", str_fmt("there is no %s on PATH", tool),
		            STEPS(step_for_tool(machine, tool)));
	else if (step_for_tool(machine, tool))
		clue_refute(clue, "host-tool-missing",
		            str_fmt("PATH here does lead to %s", fs_which(machine, tool)));
}

/* The message names the library that lacks the version, so that very file is asked. */
void confirm_symbol_version(struct clue *clue, const struct diagnosis *diagnosis)
{
	const char *path = clue_fact(clue, "file");
	const char *version = clue_fact(clue, "symbol");
	struct elf_file *file =
		str_starts(path, "/") ? library_open(diagnosis->inventory, path) : NULL;

	if (!file || file->status != ELF_USABLE)
		return;
	if (elf_file_has_version(file, version))
		clue_refute(clue, "host-runtime-too-old", str_fmt("%s here has %s", path, version));
	else
		clue_settle(clue, "host-runtime-too-old",
		            str_fmt("%s here has no %s", path, version), (struct step_list){ 0 });
}

void confirm_shm(struct clue *clue, const struct diagnosis *diagnosis)
{
	long long bytes = fs_free_bytes(diagnosis->inventory->machine, "/dev/shm");

	if (bytes >= 0 && bytes / MIB < SMALL_SHM_MIB)
		clue_settle(clue, "shm-too-small",
		            str_fmt("/dev/shm has only %lld MiB free", bytes / MIB),
		            (struct step_list){ 0 });
}
