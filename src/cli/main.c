#include "cli/cli.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/notice.h"
#include "base/pool.h"
#include "base/text.h"
#include "report/redact.h"

static const struct command commands[] = {
	{ "detect", detect_command, " [IMAGE]", 0, 1,
	  "List every CUDA toolkit and cuDNN, their conflicts, and the stack to use",
	  "cudacfg detect\n"
	  "cudacfg detect --python ./.venv\n"
	  "cudacfg detect --search /scratch --json" },
	{ "check", check_command, " [PATH]", 0, 1,
	  "Check that an environment, project, build, program, image or Jupyter kernel will work",
	  "cudacfg check ./.venv --gpu A100 --driver 535\n"
	  "cudacfg check ./.venv --target node.json\n"
	  "cudacfg check . --extra gpu\n"
	  "cudacfg check requirements.txt\n"
	  "cudacfg check ./build\n"
	  "cudacfg check image.tar --gpu A100 --driver 535\n"
	  "cudacfg check --import torch,onnxruntime\n"
	  "cudacfg check --cuda '>=12,<13' --cudnn '>=9.1' --arch sm_80\n"
	  "cudacfg check --require gpu,nvcc --strict" },
	{ "advise", advise_command, " [PACKAGE]...", 0, SIZE_MAX,
	  "Print the command that installs the newest releases that work",
	  "cudacfg advise torch torchvision jax\n"
	  "cudacfg advise 'torch>=2.6' --gpu V100 --driver 535 --pypi-only\n"
	  "cudacfg advise vllm --gpu A100 --driver 535\n"
	  "cudacfg advise -r requirements.txt\n"
	  "cudacfg advise cuda cudnn" },
	{ "fix", fix_command, " [PATH]", 0, 1,
	  "Print one plan that fixes all problems, or run it with --apply",
	  "cudacfg fix\n"
	  "cudacfg fix ./.venv --apply\n"
	  "cudacfg fix ./.venv --undo\n"
	  "cudacfg fix . --gpu V100 --driver 535" },
	{ "flags", flags_command, "", 0, 0, "Print the compiler and linker flags for the stack",
	  "cc conv.c $(cudacfg flags)\n"
	  "cc solve.c $(cudacfg flags --cudnn none --with cusolver)\n"
	  "nvcc kernel.cu $(cudacfg flags --nvcc --arch sm_90)" },
	{ "write", write_command, " [PATH]...", 0, SIZE_MAX,
	  "Write or update configuration files; the name selects the format",
	  "cudacfg write ~/.theanorc\n"
	  "cudacfg write --pkg-config\n"
	  "cudacfg write --format prefix ~/cuda-home\n"
	  "cudacfg write --format constraints limits.txt --gpu V100,A100 --driver 535\n"
	  "cudacfg write --check cuda.cmake env.sh\n"
	  "eval \"$(cudacfg write --format sh -)\"" },
	{ "verify", verify_command, "", 0, 0,
	  "Build and run a test convolution, and check its results",
	  "cudacfg verify\n"
	  "cudacfg verify --python .venv\n"
	  "cudacfg verify --pkg-config cudnn-env --no-gpu\n"
	  "cudacfg verify --all" },
	{ "why", why_command, " FILE", 1, 1,
	  "Show what a program or library will load, and which GPUs it has code for",
	  "cudacfg why ./train\n"
	  "cudacfg why libkernels.so --no-deps --arch sm_80,sm_90\n"
	  "cudacfg why --pid 4242\n"
	  "cudacfg why --python ./.venv ext.cpython-312-x86_64-linux-gnu.so" },
	{ "explain", explain_command, " [LOG]", 0, 1,
	  "Find the cause of the error in a log, and show the fix",
	  "python train.py 2>&1 | cudacfg explain\n"
	  "cudacfg explain --no-scan build.log\n"
	  "cudacfg explain --id lib-shadowed" },
	{ "run", run_command, " -- COMMAND [ARGUMENT]...", 1, SIZE_MAX,
	  "Run a command in the stack's environment, and watch what a build takes",
	  "cudacfg run -- python train.py\n"
	  "cudacfg run --cuda 12 --strict -- make" },
	{ "diff", diff_command, " [REPORT]...", 0, SIZE_MAX,
	  "Compare reports of detect --json from several machines or days",
	  "cudacfg diff monday.json today.json\n"
	  "srun --label cudacfg detect --json 2>&1 | cudacfg diff" },
};

static void print_overview(FILE *stream)
{
	say(stream, "Usage: cudacfg COMMAND [OPTION]...\nCheck that CUDA, cuDNN and the programs "
	            "that use them will work, and fix them.\nA stack is one CUDA toolkit and one "
	            "cuDNN that work together.\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		say(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
	say(stream,
	    "\nExamples:\n  cudacfg check\n  cudacfg advise torch\n"
	    "  cudacfg detect && cudacfg write ~/.theanorc\n  cudacfg verify\n\n"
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
	options_print_help(command);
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
