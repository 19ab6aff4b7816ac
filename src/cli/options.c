#include "cli/cli.h"

#include <getopt.h>
#include <stddef.h>

#include "base/pool.h"
#include "base/text.h"

#define SCANNING "detect|check|fix|flags|write|verify|why|explain|run"
#define JUDGING SCANNING "|advise"
#define FIELD(name) offsetof(struct options, name)

enum {
	FIRST_LONG_OPTION = 256
};

/* In the order of the help. A row without help is rare, and only the man page describes it. */
static const struct option_spec specs[] = {
	{ "list", "FILE", FIELD(requirement), "check", .group = GROUP_SUBJECT,
	  "a list of packages, before it is installed (also -r)" },
	{ "list", "FILE", FIELD(requirement), "advise|fix", .group = GROUP_SUBJECT,
	  "take the packages from FILE (also -r)" },
	{ "extra", "LIST", FIELD(extra), "check|fix", .group = GROUP_SUBJECT,
	  "with these extras of the project" },
	{ "group", "LIST", FIELD(group), "check|fix", .group = GROUP_SUBJECT,
	  "with these dependency groups, or this pixi environment" },
	{ "python", "PATH", FIELD(python), JUDGING, .group = GROUP_SUBJECT,
	  "this Python executable or environment" },
	{ "import", "LIST", FIELD(import), "detect|check|fix", .group = GROUP_SUBJECT,
	  "only these Python modules, imported in this order", "check|fix" },
	{ "build", "DIR", FIELD(build), "check", .help = NULL },
	{ "pkg-config", "NAME", FIELD(pkg_config), "verify", .group = GROUP_SUBJECT,
	  "the flags of this package or .pc file" },
	{ "theanorc", "FILE", FIELD(theanorc), "verify", .group = GROUP_SUBJECT,
	  "the flags that Theano takes from FILE" },
	{ "all", NULL, FIELD(all), "verify", .group = GROUP_SUBJECT, "every usable stack" },
	{ "pid", "N", FIELD(pid), "why", .group = GROUP_SUBJECT,
	  "what process N has loaded, in place of FILE" },
	{ "no-deps", NULL, FIELD(no_deps), "why", .group = GROUP_SUBJECT,
	  "only FILE's own GPU code, not its libraries" },
	{ "search", "DIR", FIELD(search), SCANNING, .group = GROUP_SUBJECT,
	  "also search DIR and its subfolders", "detect" },
	{ "root", "DIR", FIELD(root), "detect|check|fix|flags|write|why|explain",
	  .group = GROUP_SUBJECT, "an image, or its unpacked folder, in place of this machine",
	  "detect" },
	{ "gpu", "NAME", FIELD(gpu), JUDGING, .group = GROUP_MACHINE,
	  "its GPUs, by name: A100 or \"V100,RTX 5090\"" },
	{ "driver", "VERSION", FIELD(driver), JUDGING, .group = GROUP_MACHINE,
	  "its driver: 535, 535.216.03 or none" },
	{ "arch", "LIST", FIELD(arch), JUDGING, .group = GROUP_MACHINE,
	  "its GPU architectures: sm_86,sm_90 or 8.6" },
	{ "target", "REPORT", FIELD(target), JUDGING, .group = GROUP_MACHINE,
	  "all of that, from a file that `cudacfg detect --json` wrote there" },
	{ "with", "LIST", FIELD(with), SCANNING, .group = GROUP_STACK,
	  "with these libraries too: 'curand,nccl>=2.20'",
	  "detect|check|fix|flags|write|verify|run" },
	{ "cuda", "SPEC", FIELD(cuda), JUDGING, .group = GROUP_STACK,
	  "this CUDA: 12.9, '>=11.2,<13' or a path" },
	{ "cudnn", "SPEC", FIELD(cudnn), JUDGING, .group = GROUP_STACK,
	  "this cuDNN: 9.1, '>=9', a path or none" },
	{ "require", "LIST", FIELD(require), "check|fix", .group = GROUP_STACK,
	  "also require any of: gpu, nvcc, headers" },
	{ "theano", "VERSION", FIELD(theano), SCANNING, .group = GROUP_STACK,
	  "for this Theano: 0.8, 0.9, 1.0, pymc or aesara", "write" },
	{ "ccbin", "PATH", FIELD(ccbin), SCANNING, .help = NULL },
	{ "force-inlines", "WHEN", FIELD(force_inlines), "flags|write|verify", .help = NULL },
	{ "no-pin", NULL, FIELD(no_pin), "flags|write|verify", .help = NULL },
	{ "apply", NULL, FIELD(apply), "fix", .group = GROUP_ACTION,
	  "ask, run the plan, and check again" },
	{ "undo", NULL, FIELD(undo), "fix", .group = GROUP_ACTION,
	  "restore what the last --apply changed" },
	{ "yes", NULL, FIELD(yes), "fix", .group = GROUP_ACTION,
	  "with --apply or --undo: do not ask" },
	{ "cflags", NULL, FIELD(cflags), "flags", .group = GROUP_ACTION,
	  "only the flags for compiling" },
	{ "libs", NULL, FIELD(libs), "flags", .group = GROUP_ACTION, "only the flags for linking" },
	{ "nvcc", NULL, FIELD(nvcc), "flags", .group = GROUP_ACTION,
	  "flags for nvcc, not for gcc or clang" },
	{ "pkg-config", NULL, FIELD(pkg_config), "write", .group = GROUP_ACTION,
	  "write cudnn-env.pc where pkg-config looks, if possible" },
	{ "format", "NAME", FIELD(format), "write", .group = GROUP_ACTION,
	  "the format, if the file name does not show it" },
	{ "dry-run", NULL, FIELD(dry_run), "write", .group = GROUP_ACTION,
	  "show a diff, and write nothing" },
	{ "check", NULL, FIELD(check), "write", .group = GROUP_ACTION,
	  "write nothing; exit 1 if a file is out of date" },
	{ "force", NULL, FIELD(force), "write", .group = GROUP_ACTION,
	  "replace a file that cudacfg did not write" },
	{ "template", "FILE", FIELD(template), "write", .help = NULL },
	{ "no-gpu", NULL, FIELD(no_gpu), "verify", .group = GROUP_ACTION,
	  "stop before the GPU is needed, and exit 0" },
	{ "device", "N", FIELD(device), "verify", .group = GROUP_ACTION, "run on this GPU only" },
	{ "timeout", "SECONDS", FIELD(timeout), "verify", .group = GROUP_ACTION,
	  "time limit for the test program and each import (default 300)" },
	{ "keep", "DIR", FIELD(keep), "verify", .group = GROUP_ACTION,
	  "save the test program and its build script in DIR" },
	{ "strict", NULL, FIELD(strict), "run", .group = GROUP_ACTION,
	  "exit 1 if the command used CUDA files from outside the stack" },
	{ "no-scan", NULL, FIELD(no_scan), "explain", .group = GROUP_ACTION,
	  "the log is from another machine, so do not check this one" },
	{ "id", "FINDING", FIELD(id), "explain", .group = GROUP_ACTION,
	  "describe a finding; 'all' describes every one" },
	{ "strict", NULL, FIELD(strict), "check", .group = GROUP_OTHER, "fail on warnings too" },
	{ "strict", NULL, FIELD(strict), "why", .group = GROUP_OTHER,
	  "also fail on warnings and uncertain results" },
	{ "all", NULL, FIELD(all), "why", .group = GROUP_OTHER,
	  "show every library, not only CUDA's" },
	{ "redact", NULL, FIELD(redact), "detect", .group = GROUP_OTHER,
	  "leave out user and host names, for a bug report" },
	{ "pypi-only", NULL, FIELD(pypi_only), "advise|fix", .group = GROUP_OTHER,
	  "use only PyPI, and no other package index" },
	{ "offline", NULL, FIELD(offline), "check|fix|advise|verify", .group = GROUP_OTHER,
	  "do not use the network" },
	{ "verbose", NULL, FIELD(verbose), "detect|check|verify", .group = GROUP_OTHER,
	  "show components, searches, commands and notes (also -v)" },
	{ "config", "FILE", FIELD(config), JUDGING, .help = NULL },
	{ "json", NULL, FIELD(json), "detect|check|advise|fix|flags|write|verify|why|explain|diff",
	  .group = GROUP_OTHER, "print one JSON document" },
	{ "help", NULL, FIELD(help), "*", .group = GROUP_OTHER, "show this help (also -h)" },
};

const char *last(struct strlist arguments)
{
	return arguments.count ? arguments.items[arguments.count - 1] : NULL;
}

static struct strlist arguments_of(const struct options *options, const struct option_spec *spec)
{
	return *(const struct strlist *)(const void *)((const char *)options + spec->field);
}

const char *options_first_given(const struct options *options, const char *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (str_matches(specs[i].name, names) && arguments_of(options, &specs[i]).count)
			return specs[i].name;
	return NULL;
}

struct option_spec_list options_of(const char *command)
{
	struct option_spec_list offered = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (str_matches(command, specs[i].commands))
			list_add(&offered, &specs[i]);
	return offered;
}

const char *options_as_command(const struct options *options, const char *command)
{
	struct strlist words = STRLIST("cudacfg", command);

	strlist_add_all(&words, options->operands);
	for_each (const struct option_spec, spec, options_of(command))
		for_each (const char, argument, arguments_of(options, spec))
			strlist_add_all(&words, STRLIST(str_fmt("--%s", spec->name),
			                                spec->argument ? argument : NULL));
	return shell_join(words);
}

static bool fail_on_unknown(const struct command *command, const char *word, struct error *error)
{
	const char *name = word + strspn(word, "-");
	struct strlist names = { 0 };

	name = str_ndup(name, strcspn(name, "="));
	for_each (const struct option_spec, spec, options_of(command->name)) {
		if (str_eq(name, spec->name) && str_starts(word, "--"))
			return fail(error, "--%s takes no value", name);
		list_add(&names, spec->name);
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
		return fail(error,
		            "%s does not expect '%s'; put quotes around a value with spaces, or "
		            "see cudacfg %s --help",
		            command->name, operands.items[command->most_operands], command->name);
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
