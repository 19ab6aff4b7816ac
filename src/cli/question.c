#include "cli/question.h"

#include "base/path.h"
#include "cli/subject.h"

#define TOOLKIT_NAMES "cuda|cuda_toolkit|cudatoolkit|toolkit|nvcc|cuda_nvcc|cuda_version"

struct strlist question_package_names(void)
{
	struct strlist names = product_keys();

	strlist_add_all(&names, STRLIST("theano", "cuda", "cudnn", "nvcc"));
	return names;
}

/* To people, cuda==12 is any 12.x. */
static const char *loose_spec(const char *spec, const char *otherwise)
{
	if (!*spec)
		return otherwise;
	return str_starts(spec, "==") && !strchr(spec, ',') ? str_replace(spec + 2, ".*", "")
	                                                    : spec;
}

static bool take_operand(struct question *question, const char *operand, struct error *error)
{
	struct requirement *entry = entry_parse(str_trim(operand));

	if (!entry || entry->marker || entry_is_source(entry) ||
	    (entry->url && !product_named(entry->name)))
		return fail(error, "'%s' is not a package such as torch or 'torch>=2.4'", operand);
	if (str_matches(entry->name, TOOLKIT_NAMES "|cudnn")) {
		const char **spec =
			str_eq(entry->name, "cudnn") ? &question->cudnn : &question->cuda;

		question->wants_toolkit = true;
		question->wants_nvcc |= str_ends(entry->name, "nvcc");
		*spec = loose_spec(entry->spec, *spec);
	} else if (str_eq(entry->name, "theano")) {
		question->wants_theano = true;
		question->theano =
			str_starts(entry->spec, "==") ? loose_spec(entry->spec, NULL) : NULL;
	} else if (str_eq(entry->name, "python")) {
		question->names_python = true;
		question->python_version =
			version_first(version_parse(str_skip(entry->spec, "==")), 2);
		return question->python_version.count == 2 ||
		       fail(error, "give Python as one release, such as python=3.12, not '%s'",
		            operand);
	} else {
		list_add(&question->entries, entry);
		question->needs_resolver |=
			!product_named(entry->name) && !is_shared_package(entry->name);
	}
	return true;
}

struct product_list named_products(const struct question *question)
{
	struct product_list named = { 0 };

	for_each (const struct product, product, products())
		for_each (struct requirement, entry, question->entries)
			if (str_matches(entry->name, product->names) &&
			    (!named.count || named.items[named.count - 1] != product))
				list_add(&named, product);
	return named;
}

static bool is_about_packages(const struct question *question)
{
	return question->needs_resolver || named_products(question).count;
}

/* With no active environment, one that is at hand is a better guess than the system's Python. */
static const struct python *likely_venv(const struct inventory *inventory)
{
	for_each (const char, path, python_candidates(inventory->machine)) {
		const struct python *python = python_read(inventory, path, NULL);

		if (python &&
		    fs_exists(inventory->machine, path_join(python->prefix, "pyvenv.cfg")))
			return python;
	}
	return NULL;
}

static void choose_python(struct question *question)
{
	const struct inventory *inventory = question->inventory;

	if (question->python_version.count) {
		if (question->python &&
		    version_differs(question->python->version, question->python_version, 2))
			question->python = NULL;
		if (!question->python)
			list_add(&question->remarks,
			         str_fmt("Run this in an environment with Python %s.",
			                 version_text(question->python_version)));
		return;
	}
	if (!question->python && is_about_packages(question) &&
	    (question->python = likely_venv(inventory)))
		list_add(&question->remarks, str_fmt("No environment is active, so this is for %s; "
		                                     "--python names another.",
		                                     question->python->prefix));

	const struct python *python =
		question->python ? question->python : python_on_path(inventory);

	if (python)
		question->python_version = version_first(python->version, 2);
	if (!question->python && is_about_packages(question))
		list_add(&question->remarks,
		         python ? str_fmt("No environment is active, so this is for Python %s; run "
		                          "it in a venv, or name one with --python.",
		                          version_label(question->python_version))
		                : "No Python was found; name one with --python, or add "
		                  "python=3.12.");
}

bool read_question(const struct context *context, struct question *question, struct error *error)
{
	const struct options *options = context->options;

	*question = (struct question){ context->inventory,
		                       context->inventory->python,
		                       .cuda = last(options->cuda),
		                       .cudnn = last(options->cudnn),
		                       .pypi_only = options->pypi_only.count,
		                       .needs_resolver = options->requirement.count };
	question->python_version = version_first(python_version_named(context), 2);
	question->names_python = question->python_version.count;
	if ((question->no_cudnn = means_no_cudnn(question->cudnn)))
		question->cudnn = NULL;
	for_each (const char, operand, options->operands)
		if (!take_operand(question, operand, error))
			return false;
	for_each (const char, spec, STRLIST(question->cuda, question->cudnn))
		if (!version_spec_check(spec, error))
			return false;
	if (!is_about_packages(question) && !question->wants_toolkit && !question->wants_theano)
		return fail(error,
		            "name a package to advise on, such as torch, or cuda for a toolkit");
	choose_python(question);
	return true;
}
