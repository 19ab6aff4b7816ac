#include "cli/cli.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/notice.h"
#include "base/pool.h"
#include "base/text.h"
#include "report/redact.h"

static const struct command commands[] = {
	{ "check", check_command, " [PATH]", 0, 1,
	  "Check that a project, environment, image, build or program will work",
	  "cudacfg check .                                  # this project, on this machine\n"
	  "cudacfg check .venv --gpu A100 --driver 535      # an environment, for another machine\n"
	  "cudacfg check --with nccl,cusolver               # a toolkit that has these libraries\n"
	  "cudacfg check image.tar --gpu H100               # a saved container image\n"
	  "cudacfg check --cuda '>=12,<13' --cudnn '>=9.1'  # a gate before a build",
	  "a project, a requirements or lock file, a Python environment, a container image, a "
	  "build folder, a program or a Jupyter kernel; by default the active environment, or else "
	  "the project that you are in",
	  "0 if it will work, 1 if not, 77 if cudacfg cannot tell" },
	{ "fix", fix_command, " [PATH]", 0, 1,
	  "Print one plan that fixes all problems, or run it with --apply",
	  "cudacfg fix                            # show the plan\n"
	  "cudacfg fix .venv --apply              # run it\n"
	  "cudacfg fix .venv --undo               # take it back\n"
	  "cudacfg fix . --gpu V100 --driver 535  # edit a project for another machine",
	  "whatever `cudacfg check` takes",
	  "0 if it works now, 1 if an error remains, 77 if cudacfg cannot tell" },
	{ "advise", advise_command, " [PACKAGE]...", 0, SIZE_MAX,
	  "Print the command that installs the newest releases that work",
	  "cudacfg advise torch torchvision jax         # for this machine\n"
	  "cudacfg advise vllm --gpu A100 --driver 535  # for another machine\n"
	  "cudacfg advise -r requirements.txt           # for a list of packages\n"
	  "cudacfg advise cuda cudnn                    # to compile CUDA code",
	  "any package, with or without a version: torch or 'torch>=2.6'",
	  "0 with advice, 1 if nothing fits, 77 if the advice is not certain" },
	{ "explain", explain_command, " [LOG]", 0, 1,
	  "Find the cause of the error in a log, and show the fix",
	  "python train.py 2>&1 | cudacfg explain  # an error on this machine\n"
	  "cudacfg explain --no-scan build.log     # a log from another machine\n"
	  "cudacfg explain --id lib-shadowed       # what a finding means",
	  "the log; by default, standard input", "0 if a cause was found, 1 if not" },
	{ "verify", verify_command, "", 0, 0,
	  "Build and run a test convolution, and check its results",
	  "cudacfg verify                                  # the selected stack\n"
	  "cudacfg verify --python .venv                   # really import and try the GPU "
	  "packages\n"
	  "cudacfg verify --pkg-config cudnn-env --no-gpu  # these flags, on a machine without a "
	  "GPU",
	  NULL, "0 if the tests pass, 1 if one fails, 77 without a GPU or a clear result" },
	{ "why", why_command, " FILE", 1, 1,
	  "Show what a program or library will load, and which GPUs it has code for",
	  "cudacfg why ./train                               # what it will load\n"
	  "cudacfg why libkernels.so --no-deps --arch sm_80  # whether it has code for this GPU\n"
	  "cudacfg why --pid 4242                            # what a process has loaded",
	  "a program, a library or a Python extension module",
	  "0 if nothing fails, 1 if something does, 77 if a part cannot be read" },
	{ "detect", detect_command, " [IMAGE]", 0, 1,
	  "List every CUDA toolkit and cuDNN, their conflicts, and the stack to use",
	  "cudacfg detect                    # this machine\n"
	  "cudacfg detect --search /scratch  # look in another place too\n"
	  "cudacfg detect --json >node.json  # a report, for --target or diff",
	  "a container image, in place of this machine",
	  "0 if a toolkit and a cuDNN fit together, 1 if not" },
	{ "flags", flags_command, "", 0, 0, "Print the compiler and linker flags for the stack",
	  "cc conv.c $(cudacfg flags)\n"
	  "cc solve.c $(cudacfg flags --cudnn none --with cusolver)\n"
	  "nvcc kernel.cu $(cudacfg flags --nvcc --arch sm_90)",
	  NULL, "0 with flags, 1 if no stack fits" },
	{ "write", write_command, " [PATH]...", 0, SIZE_MAX,
	  "Write or update configuration files; the name selects the format",
	  "cudacfg write ~/.theanorc                  # changes only its own keys\n"
	  "cudacfg write --pkg-config                 # makes `pkg-config cudnn-env` work\n"
	  "cudacfg write --format prefix ~/cuda-home  # one folder to use as CUDA_HOME\n"
	  "cudacfg write --format constraints limits.txt --gpu V100,A100 --driver 535\n"
	  "eval \"$(cudacfg write --format sh -)\"",
	  NULL, "0 if all is written, 1 if no stack fits or --check finds a change" },
	{ "run", run_command, " -- COMMAND [ARGUMENT]...", 1, SIZE_MAX,
	  "Run a command in the stack's environment, and watch what a build takes",
	  "cudacfg run -- python train.py          # with the selected CUDA\n"
	  "cudacfg run --cuda 12 --strict -- make  # fail if the build takes another CUDA's file",
	  NULL, "that of the command, or 1 if no stack fits" },
	{ "diff", diff_command, " [REPORT]...", 0, SIZE_MAX,
	  "Compare reports of detect --json from several machines or days",
	  "cudacfg diff monday.json today.json\n"
	  "srun --label cudacfg detect --json 2>&1 | cudacfg diff",
	  NULL, "0 if the reports agree, 1 if they differ" },
};

static void print_overview(FILE *stream)
{
	say(stream,
	    "Check that CUDA, cuDNN and the programs that use them will work, and fix them.\n\n"
	    "Usage: cudacfg COMMAND [OPTION]...\n\n"
	    "Examples:\n"
	    "  cudacfg check .             # will this project work here?\n"
	    "  cudacfg check . --gpu A100  # and on that GPU?\n"
	    "  cudacfg advise torch        # which release should I install?\n"
	    "  cudacfg detect && cudacfg write ~/.theanorc\n\n"
	    "Commands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		say(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
	say(stream,
	    "\nA stack is one CUDA toolkit and one cuDNN that work together.\n"
	    "See `cudacfg COMMAND --help` and `man cudacfg`; --version prints the release.\n");
}

static const struct command *command_named(const char *name, struct error *error)
{
	struct strlist names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (str_eq(commands[i].name, name))
			return &commands[i];
		list_add(&names, commands[i].name);
	}

	const char *suggestion = text_suggestion(name + strspn(name, "-"), names);

	if (name[0] == '-' && !*suggestion)
		fail(error, "the command comes before its options, as in: cudacfg detect %s", name);
	else
		fail(error, "there is no command '%s'%s", name,
		     *suggestion ? suggestion : "; see cudacfg --help");
	return NULL;
}

static int start(const struct command *command, const struct options *options)
{
	struct error error;

	if (!named_paths_answer(command, options, &error))
		return report_error(&error);

	int status = command->run(options);

	remark_on_dead_mounts();
	return status;
}

static int dispatch(int argc, char **argv)
{
	bool wants_help = argc > 1 && str_matches(argv[1], "help|--help|-h");
	struct options options = { 0 };
	struct error error;

	if (argc < 2 || (wants_help && argc == 2)) {
		print_overview(wants_help ? stdout : stderr);
		return wants_help ? STATUS_OK : STATUS_ERROR;
	}
	if (str_matches(argv[1], "--version|-V")) {
		say(stdout, "cudacfg %s\n", PACKAGE_VERSION);
		return STATUS_OK;
	}

	const struct command *command = command_named(argv[1 + wants_help], &error);

	if (!command ||
	    (!wants_help && !options_parse(command, argc - 1, argv + 1, &options, &error)))
		return report_error(&error);
	if (!wants_help && !options.help.count)
		return start(command, &options);
	print_help(command);
	return STATUS_OK;
}

/* Otherwise the next file opened would become stdout. Opened the wrong way, these still fail. */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

/* Known before the options are parsed, since an error in them may quote a path. */
static bool asks_to_redact(char **argv)
{
	bool asks = false;

	for (char **word = argv; *word; word++)
		asks |= str_starts(*word, "--re") && str_starts("--redact", *word);
	return asks && str_eq(argv[1], "detect");
}

int main(int argc, char **argv)
{
	occupy_closed_streams();
	notices_go_to(remark);
	if (asks_to_redact(argv))
		redact_begin();
	leave_uvx_environment();

	/* The pool is left to the kernel, which unmaps everything at once. */
	return output_finish(dispatch(argc, argv));
}
