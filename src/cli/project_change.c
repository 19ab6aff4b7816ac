#include "cli/project_change.h"

#include "base/atomic.h"
#include "base/bounds.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/layout.h"
#include "emit/unidiff.h"
#include "remedy/undo.h"

static bool check_files(struct machine *machine, struct file_edit_list edits, struct error *error)
{
	struct stat status;

	for_each (struct file_edit, edit, edits) {
		edit->path = fs_absolute(machine, edit->path);
		if (str_matches(edit->path, "/dev/*|/proc/*") ||
		    !fs_stat(machine, edit->path, &status) || !S_ISREG(status.st_mode))
			return fail(error, "the list is not in a file");
	}
	return true;
}

struct project_change project_change_for(const struct repair *repair)
{
	struct project_change change = { .repair = repair };
	struct error error;

	if (!repair || !repair->steps.count)
		return change;

	const struct package_listing *asked = outlook_whole(repair->outlook);
	const char *manifest = fs_absolute(asked->machine, asked->file);

	if (!edits_for(asked, &repair->revision, &change.edits, &error) ||
	    !check_files(asked->machine, change.edits, &error))
		return (struct project_change){
			repair,
			.remarks = STRLIST(str_fmt("Make this change by hand: %s.", error.message))
		};
	change.lock = repair->outlook->locked
	                      ? fs_absolute(asked->machine, repair->outlook->locked->file)
	                      : manifest_lock_of(asked->machine, manifest);
	if (change.lock)
		change.renewal = manifest_renewal(change.lock, manifest);
	if (change.lock && !change.renewal.count)
		list_add(&change.remarks, str_fmt("Then renew %s with the tool that made it.",
		                                  path_name(change.lock)));
	return change;
}

static enum encoding encoding_of(const struct file_edit *edit)
{
	struct atomic_file file;

	return atomic_read(&file, edit->path, NULL)
	               ? text_encoding(strbuf_text(&file.old), file.old.length)
	               : ENCODING_UTF8;
}

/* pip reads UTF-8 as well as the UTF-16 that PowerShell writes. */
static const char *mark_for(enum encoding encoding)
{
	return encoding == ENCODING_UTF8_BOM ? UTF8_BOM : "";
}

static const char *diff_of(const struct file_edit *edit)
{
	const char *mark = mark_for(encoding_of(edit));
	const char *name = str_replace(text_printable(path_name(edit->path)), "\n", "?");
	struct strlist lines =
		strlist_fields(unified_diff(str_fmt("%s%s", mark, edit->old),
	                                    str_fmt("%s%s", mark, edit->new), name, name),
	                       "\n");

	/* patch needs the carriage returns of a file that has them. */
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i];
		bool has_return = str_ends(line, "\r");

		lines.items[i] =
			str_fmt("%s%s", text_printable(str_ndup(line, strlen(line) - has_return)),
		                has_return ? "\r" : "");
	}
	return strlist_join(lines, "\n");
}

/* Every line of a diff starts with a sign or a space, so none can end the document early. */
const char *project_change_script(const struct project_change *change, bool goes_on)
{
	struct strbuf script = { 0 };

	for (size_t i = 0; i < change->edits.count; i++) {
		const struct file_edit *edit = change->edits.items[i];
		bool is_last = i + 1 == change->edits.count && !change->renewal.count && !goes_on;

		strbuf_addf(&script, "patch%s %s <<'END'%s\n%sEND\n",
		            strchr(edit->old, '\r') ? " --binary" : "",
		            shell_printable(shell_quote(follow_links(edit->path))),
		            is_last ? "" : " &&", diff_of(edit));
	}
	if (change->renewal.count)
		strbuf_addf(&script, "%s%s\n", shell_printable(shell_join(change->renewal)),
		            goes_on ? " &&" : "");
	return strbuf_text(&script);
}

json_t *project_change_json(const struct project_change *change)
{
	json_t *edits = json_array();

	for_each (struct file_edit, edit, change->edits)
		json_array_append_new(edits, json_pack("{so so}", "path", json_text(edit->path),
		                                       "diff", json_text(diff_of(edit))));
	return edits;
}

static bool save(struct machine *machine, struct original_list *originals, const char *path,
                 struct error *error)
{
	struct original *original = MAKE(struct original, .path = path);
	struct stat status;
	int fd = fs_open(machine, path, &status);

	if (fd < 0)
		return fail_errno(error, "read", path);
	if (!close_after(fd, fd_read_all(fd, path, MAX_LIST, &original->bytes, error)))
		return false;
	original->copy = undo_save_file(machine, path, &original->bytes, error);
	list_add(originals, original);
	return original->copy;
}

/* The search may have taken minutes, in which somebody may have edited the file. */
static bool write_edit(const struct file_edit *edit, const struct original *original,
                       struct error *error)
{
	const char *bytes = strbuf_text(&original->bytes);
	struct strbuf content = { 0 };

	if (!str_eq(text_decode(bytes, original->bytes.length, edit->path, NULL), edit->old))
		return fail(error, "%s has changed since cudacfg read it", edit->path);
	strbuf_addf(&content, "%s%s", mark_for(text_encoding(bytes, original->bytes.length)),
	            edit->new);
	return atomic_replace(edit->path, &content, error);
}

/* Poetry and PDM would otherwise make an environment, only to lock. */
static bool renew_lock(const struct project_change *change, const char *program,
                       struct error *error)
{
	struct child child = { STRLIST(program),
		               .settings = STRLIST("POETRY_VIRTUALENVS_CREATE=false",
		                                   "PDM_USE_VENV=0") };

	if (!change->renewal.count)
		return true;
	say(stderr, "\n+ %s\n", shell_printable(shell_join(change->renewal)));
	strlist_add_all(&child.argv,
	                strlist_from(change->renewal.items + 1, change->renewal.count - 1));

	struct child_result result = child_run_attached(&child);

	return child_succeeded(&result) ||
	       fail(error, "%s %s", change->renewal.items[0], child_end_text(&result));
}

static const char *restore_command(struct original_list originals)
{
	struct strlist commands = { 0 };

	for_each (struct original, original, originals)
		list_add(&commands, shell_join(STRLIST("cp", original->copy, original->path)));
	return strlist_join(commands, " && ");
}

void project_change_take_back(const struct project_change *change, const char *cause)
{
	struct original_list originals = change->originals;
	struct error error = { 0 };
	int signal_number = interrupt_exchange(0);

	for_each (struct original, original, originals) {
		struct atomic_file file;

		if (!atomic_read(&file, original->path, NULL) ||
		    file.old.length != original->bytes.length ||
		    memcmp(strbuf_text(&file.old), strbuf_text(&original->bytes),
		           file.old.length) != 0)
			atomic_replace(original->path, &original->bytes, &error);
	}
	if (error.message)
		remark("%s, and %s; to restore the files: %s", cause, error.message,
		       restore_command(originals));
	else
		remark("%s, so every file is as it was", cause);
	if (signal_number)
		interrupt_exchange(signal_number);
}

static void carry_out(const struct project_change *change, const char *program,
                      struct applied *applied)
{
	struct error error = { "the change was interrupted" };

	interrupt_hold();
	applied->was_started = true;
	for (size_t i = 0; i < change->edits.count && !applied->has_failed; i++)
		applied->has_failed =
			!write_edit(change->edits.items[i], change->originals.items[i], &error);
	applied->has_failed =
		applied->has_failed || interrupt_pending() || !renew_lock(change, program, &error);
	if (applied->has_failed) {
		project_change_take_back(change, error.message);
	} else {
		for_each (struct original, original, change->originals)
			list_add(&applied->steps, step_write_file(original->path, NULL));
		applied->restore = restore_command(change->originals);
	}
	interrupt_release();
}

bool project_change_apply(struct project_change *change, const struct options *options,
                          struct applied *applied, struct error *error)
{
	const struct resolver *resolver = change->repair->outlook->resolver;
	const char *tool = strlist_first(change->renewal);
	const char *program = tool ? resolver_program(resolver, STRLIST(tool)) : NULL;
	bool agrees = false;

	if (tool && options->offline.count)
		return fail(error, "renewing %s needs the network, and --offline was given",
		            path_name(change->lock));
	if (tool && !program)
		return fail(error,
		            "cannot renew %s: %s was not found; install it, or put it on PATH",
		            path_name(change->lock), tool);
	if (!ask_to_change(path_dir(change->edits.items[0]->path), options->yes.count, &agrees,
	                   error))
		return false;
	if (!agrees)
		return true;
	for_each (struct file_edit, edit, change->edits)
		if (!save(resolver->machine, &change->originals, edit->path, error))
			return false;
	if (tool && !save(resolver->machine, &change->originals, change->lock, error))
		return false;
	carry_out(change, program, applied);
	return true;
}
