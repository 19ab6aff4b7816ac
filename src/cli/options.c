#include "cli/cli.h"

#include <getopt.h>
#include <stddef.h>

#include "base/pool.h"
#include "base/text.h"
#include "cli/formats.h"
#include "cli/question.h"

#define SCANNING "detect|check|fix|flags|write|verify|why|explain|run"
#define JUDGING SCANNING "|advise"
#define FIELD(name) offsetof(struct options, name)

enum {
	FIRST_LONG_OPTION = 256
};

/* Each command's own options come first, as they do in its help. */
static const struct option_spec {
	const char *name;
	const char *argument; /* NULL for a flag */
	size_t field;
	const char *commands;
	const char *help;
} specs[] = {
	{ "redact", NULL, FIELD(redact), "detect",
	  "leave out user and host names, for a bug report" },
	{ "apply", NULL, FIELD(apply), "fix", "ask, run the plan, and check again" },
	{ "undo", NULL, FIELD(undo), "fix", "restore what the last --apply changed" },
	{ "yes", NULL, FIELD(yes), "fix", "with --apply or --undo: do not ask" },
	{ "pypi-only", NULL, FIELD(pypi_only), "advise|fix",
	  "use only PyPI, and no other package index" },
	{ "list", "FILE", FIELD(requirement), "check",
	  "check a list of packages before installing it (also -r)" },
	{ "list", "FILE", FIELD(requirement), "advise|fix",
	  "take the packages from FILE (also -r)" },
	{ "extra", "LIST", FIELD(extra), "check|fix", "also install these extras of the project" },
	{ "group", "LIST", FIELD(group), "check|fix",
	  "also install these groups, or this environment of pixi's" },
	{ "offline", NULL, FIELD(offline), "check|fix|advise|verify",
	  "start no resolver, and download nothing" },
	{ "build", "DIR", FIELD(build), "check", "check which CUDA files the build in DIR uses" },
	{ "require", "LIST", FIELD(require), "check|fix",
	  "also require any of: gpu, nvcc, headers" },
	{ "strict", NULL, FIELD(strict), "check", "fail on warnings too" },
	{ "import", "LIST", FIELD(import), "detect|check|fix",
	  "check these Python modules, imported in this order" },
	{ "cflags", NULL, FIELD(cflags), "flags", "only the flags for compiling" },
	{ "libs", NULL, FIELD(libs), "flags", "only the flags for linking" },
	{ "nvcc", NULL, FIELD(nvcc), "flags", "flags for nvcc, not for gcc or clang" },
	{ "format", "NAME", FIELD(format), "write",
	  "the format, if the file name does not show it" },
	{ "pkg-config", NULL, FIELD(pkg_config), "write",
	  "write cudnn-env.pc where pkg-config looks, if possible" },
	{ "template", "FILE", FIELD(template), "write", "use this template for the format" },
	{ "dry-run", NULL, FIELD(dry_run), "write", "show a diff, and write nothing" },
	{ "check", NULL, FIELD(check), "write", "write nothing; exit 1 if a file is out of date" },
	{ "force", NULL, FIELD(force), "write", "replace a file that cudacfg did not write" },
	{ "no-gpu", NULL, FIELD(no_gpu), "verify", "stop after the load stage, and exit 0" },
	{ "device", "N", FIELD(device), "verify", "run on this GPU only" },
	{ "timeout", "SECONDS", FIELD(timeout), "verify",
	  "time limit for the test program and each import (default 300)" },
	{ "keep", "DIR", FIELD(keep), "verify",
	  "save the test program and its build script in DIR" },
	{ "pkg-config", "NAME", FIELD(pkg_config), "verify",
	  "test the flags of this package or .pc file" },
	{ "theanorc", "FILE", FIELD(theanorc), "verify",
	  "test the flags that Theano takes from FILE" },
	{ "all", NULL, FIELD(all), "verify", "test every usable stack" },
	{ "all", NULL, FIELD(all), "why", "show every library, not only CUDA's" },
	{ "pid", "N", FIELD(pid), "why", "instead of FILE, show what process N has loaded" },
	{ "no-deps", NULL, FIELD(no_deps), "why",
	  "check only FILE's own GPU code, not its libraries" },
	{ "strict", NULL, FIELD(strict), "why", "also fail on warnings and uncertain results" },
	{ "strict", NULL, FIELD(strict), "run",
	  "exit 1 if the command used CUDA files from outside the stack" },
	{ "no-scan", NULL, FIELD(no_scan), "explain",
	  "the log is from another machine, so do not check this one" },
	{ "id", "FINDING", FIELD(id), "explain", "describe a finding; 'all' describes every one" },
	{ "verbose", NULL, FIELD(verbose), "detect|check|verify",
	  "show components, searches, commands and notes (also -v)" },
	{ "cuda", "SPEC", FIELD(cuda), JUDGING, "the CUDA to use: 12.9, '>=11.2,<13' or a path" },
	{ "cudnn", "SPEC", FIELD(cudnn), JUDGING, "the cuDNN to use: 9.1, '>=9', a path or none" },
	{ "with", "LIST", FIELD(with), SCANNING,
	  "also require and link these: 'curand,nccl>=2.20'" },
	{ "arch", "LIST", FIELD(arch), JUDGING,
	  "the GPU architectures to run on: sm_86,sm_90 or 8.6" },
	{ "gpu", "NAME", FIELD(gpu), JUDGING, "the GPUs to run on, by name: \"V100,GTX 750 Ti\"" },
	{ "driver", "VERSION", FIELD(driver), JUDGING,
	  "the driver to run on: 535, 535.216.03 or none" },
	{ "target", "REPORT", FIELD(target), JUDGING,
	  "the machine to run on, as saved by detect --json" },
	{ "ccbin", "PATH", FIELD(ccbin), SCANNING, "nvcc's host compiler" },
	{ "force-inlines", "WHEN", FIELD(force_inlines), "flags|write|verify",
	  "add -D_FORCE_INLINES: auto, always or never" },
	{ "no-pin", NULL, FIELD(no_pin), "flags|write|verify",
	  "link with a plain rpath, which LD_LIBRARY_PATH overrides" },
	{ "python", "PATH", FIELD(python), JUDGING, "the Python executable or environment to use" },
	{ "theano", "VERSION", FIELD(theano), SCANNING,
	  "the Theano release: 0.8, 0.9, 1.0, pymc or aesara" },
	{ "search", "DIR", FIELD(search), SCANNING, "also search DIR and its subfolders" },
	{ "root", "DIR", FIELD(root), "detect|check|fix|flags|write|why|explain",
	  "inspect an image, or its unpacked folder, not this machine" },
	{ "config", "FILE", FIELD(config), JUDGING,
	  "read settings from FILE, not from the default files" },
	{ "json", NULL, FIELD(json), "detect|check|advise|fix|flags|write|verify|why|explain|diff",
	  "print one JSON document" },
	{ "help", NULL, FIELD(help), "*", "show this help (also -h)" },
};

const char *last(struct strlist arguments)
{
	return arguments.count ? arguments.items[arguments.count - 1] : NULL;
}

const char *options_first_given(const struct options *options, const char *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (str_matches(specs[i].name, names) &&
		    ((const struct strlist *)(const void *)((const char *)options + specs[i].field))
		            ->count)
			return specs[i].name;
	return NULL;
}

void options_print_help(const struct command *command)
{
	say(stdout, "Usage: cudacfg %s [OPTION]...%s\n%s.\n\nOptions:\n", command->name,
	    command->operands, command->summary);
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (str_matches(command->name, specs[i].commands))
			say(stdout, "  %-22s%s\n",
			    str_fmt("--%s %s", specs[i].name, str_or(specs[i].argument, "")),
			    specs[i].help);
	if (str_eq(command->name, "write"))
		say(stdout, "\nFormats: %s\n", strlist_join(format_names(), ", "));
	if (str_eq(command->name, "advise"))
		say(stdout, "\nPackages: %s\nAny other package needs uv and the network.\n",
		    strlist_join(question_package_names(), ", "));
	say(stdout, "\nExamples:\n");
	for_each (const char, example, strlist_split(command->examples, "\n"))
		say(stdout, "  %s\n", example);
}

static bool fail_on_unknown(const struct command *command, const char *word, struct error *error)
{
	const char *name = word + strspn(word, "-");
	struct strlist names = { 0 };

	name = str_ndup(name, strcspn(name, "="));
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		bool is_offered = str_matches(command->name, specs[i].commands);

		if (is_offered && str_eq(name, specs[i].name) && str_starts(word, "--"))
			return fail(error, "--%s takes no value", name);
		if (is_offered)
			list_add(&names, specs[i].name);
	}
	return fail(error, "%s has no option %s%s", command->name, word,
	            str_replace(text_suggestion(name, names), " '", " '--"));
}

static struct option *long_options_of(const struct command *command)
{
	struct option *table = pool_alloc((ARRAY_SIZE(specs) + 1) * sizeof(struct option));
	struct option *next = table;

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (str_matches(command->name, specs[i].commands))
			*next++ = (struct option){ specs[i].name,
				                   specs[i].argument ? required_argument
				                                     : no_argument,
				                   NULL, FIRST_LONG_OPTION + (int)i };
	return table;
}

static bool check_operands(const struct command *command, struct strlist operands,
                           struct error *error)
{
	if (operands.count > command->most_operands)
		return fail(error, "%s does not expect '%s'; see cudacfg %s --help", command->name,
		            operands.items[command->most_operands], command->name);
	return operands.count >= command->least_operands ||
	       fail(error, "usage: cudacfg %s [OPTION]...%s", command->name, command->operands);
}

bool options_parse(const struct command *command, int argc, char **argv, struct options *options,
                   struct error *error)
{
	const struct option *table = long_options_of(command);
	/* What follows run's command is that command's own. */
	const char *letters = str_eq(command->name, "run")                  ? "+:h"
	                      : str_eq(command->name, "check")              ? ":hvr:"
	                      : str_matches(command->name, "advise|fix")    ? ":hr:"
	                      : str_matches(command->name, "detect|verify") ? ":hv"
	                                                                    : ":h";

	opterr = 0;
	for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
		if (code == ':')
			return fail(error, "%s needs a value", argv[optind - 1]);
		if (code == '?')
			return fail_on_unknown(command,
			                       optopt > 0 && optopt < FIRST_LONG_OPTION
			                               ? str_fmt("-%c", optopt)
			                               : argv[optind - 1],
			                       error);

		size_t field = code == 'h'   ? FIELD(help)
		               : code == 'r' ? FIELD(requirement)
		               : code == 'v' ? FIELD(verbose)
		                             : specs[code - FIRST_LONG_OPTION].field;

		strlist_add((struct strlist *)(void *)((char *)options + field),
		            str_or(optarg, ""));
	}
	for (int i = optind; i < argc; i++)
		list_add(&options->operands, argv[i]);
	if (options->pid.count && options->operands.count)
		return fail(error, "why takes --pid or a file, not both");
	return options->help.count || options->pid.count ||
	       check_operands(command, options->operands, error);
}
