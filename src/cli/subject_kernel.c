/* A Jupyter kernel as the subject: the Python that its kernel.json starts, with its variables. */
#include "cli/subject.h"

#include "base/bounds.h"
#include "base/path.h"

/* The first entry of a name counts, so the kernel's go in front. */
static void set_variables(struct machine *machine, json_t *variables)
{
	struct strlist environment = { 0 };
	const char *name;
	json_t *value;

	json_object_foreach (variables, name, value)
		list_add(&environment,
		         str_fmt("%s=%s", name,
		                 env_expand(machine, str_or(json_string_value(value), ""))));
	strlist_add_all(&environment, machine->environment);
	machine->environment = environment;
}

/* Sets the kernel's variables, and returns the program that it starts. */
static const char *read_kernel(struct machine *machine, const char *file, struct error *error)
{
	const char *text = fs_read_user_text(machine, file, MAX_TEXT_FILE, error);
	json_error_t problem;

	if (!text)
		return NULL;

	json_t *kernel = json_loads(text, 0, &problem);
	const char *program = json_string_value(json_array_get(json_object_get(kernel, "argv"), 0));

	if (!kernel)
		fail(error, "%s:%d: %s", file, problem.line, problem.text);
	else if (!program)
		fail(error, "%s has no \"argv\" that names a program", file);
	else
		program = str_dup(program);
	set_variables(machine, json_object_get(kernel, "env"));
	json_decref(kernel);
	return program;
}

/* For a bare name Jupyter starts its own Python, whose prefix holds the kernel. */
static const char *python_of(struct machine *machine, const char *file, const char *program)
{
	const char *prefix = path_without_tail(path_dir(path_dir(file)), "share/jupyter/kernels");

	if (strchr(program, '/'))
		return program;
	return prefix ? fs_which(machine, path_join(prefix, "bin/python")) : NULL;
}

/* A variable of the user's shell does not reach a kernel, or is overridden by the kernel's own. */
static void move_variables_into(const char *file, struct finding_list findings)
{
	struct step_list merged = steps_merge(findings_steps(findings));

	for_each (struct finding, finding, findings) {
		struct step_list whole =
			finding->severity > SEVERITY_NOTE ? merged : steps_merge(finding->steps);
		struct step_list steps = { 0 };

		for_each (struct step, step, finding->steps) {
			const char *value = step_changes_path(step)
			                            ? strlist_join(path_after(whole, step), ":")
			                            : str_or(step->value, "");

			list_add(&steps,
			         step->variable
			                 ? step_advise("under \"env\" in %s, set \"%s\" to \"%s\"",
			                               file, step->variable, value)
			                 : step);
		}
		finding->steps = steps;
	}
}

static void report_no_python(struct finding_list *findings, const char *program, const char *python)
{
	const char *help =
		"run `import sys; print(sys.executable)` in the kernel, and check that Python";

	if (python)
		finding_add(findings, "component-missing", SEVERITY_ERROR,
		            "the kernel starts %s, which does not exist", python)
			->steps = STEPS(step_advise("run python -m ipykernel install --user in the "
		                                    "environment that it should use"));
	else if (is_interpreter_name(program))
		finding_unexamined(findings, NULL,
		                   "the kernel runs in whichever Python has started Jupyter", help);
	else
		finding_unexamined(findings, NULL,
		                   str_fmt("the kernel starts %s, which is no Python", program),
		                   help);
}

static const char *kernel_file(struct machine *machine, const char *path)
{
	return fs_is_dir(machine, path) ? path_join(path, "kernel.json") : path;
}

const char *kernel_python(struct machine *machine, const char *path)
{
	const char *file = kernel_file(machine, path);
	const char *program = read_kernel(machine, file, NULL);

	return program && is_interpreter_name(program) ? python_of(machine, file, program) : NULL;
}

bool judge_kernel(struct context *context, struct judgement *judgement, struct error *error)
{
	struct machine *machine = context->machine;
	const char *file = kernel_file(machine, judgement->path);
	const char *program = read_kernel(machine, file, error);

	if (!program)
		return false;

	const char *python =
		is_interpreter_name(program) ? python_of(machine, file, program) : NULL;
	bool has_python = fs_exists(machine, python);

	if (has_python)
		context_name_python(context, python);
	if (!(has_python ? judge_environment : judge_nothing)(context, judgement, error))
		return false;
	if (has_python)
		move_variables_into(file, judgement->diagnosis->findings);
	else
		report_no_python(&judgement->diagnosis->findings, program, python);
	return true;
}
