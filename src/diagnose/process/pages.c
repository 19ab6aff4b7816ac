#include "diagnose/process/pages.h"
#include "base/bounds.h"
#include "base/path.h"
#include "diagnose/process/examination.h"
#include "diagnose/process/runnable.h"
#include "remedy/blame.h"
#include "scan/binary/identity.h"

#define FINDING_ID "page-size-unsupported"

/* The first of the files that the target cannot load, or NULL. */
static const char *first_misaligned(const struct inventory *inventory, struct strlist paths)
{
	long page_size = inventory->target->page_size;

	/* Every linker aligns for 4 KiB pages, so on x86-64 no file has to be read. */
	if (page_size <= 4 * KIB)
		return NULL;
	for_each (const char, path, paths) {
		struct elf_file *file = library_headers(inventory, path);

		if (!elf_file_suits_pages(file, (uint64_t)page_size))
			return path;
	}
	return NULL;
}

static const char *fault_text(const struct inventory *inventory, const char *path)
{
	return str_fmt("cannot load %s, which is not built for the target's %ld KiB memory pages",
	               path_name(path), inventory->target->page_size / KIB);
}

static void explain_fault(struct finding *finding, const struct inventory *inventory,
                          const char *path)
{
	const struct owner *owner = owner_of(inventory->machine, path);

	finding_show(finding, "%s", describe_file(inventory, path));
	finding->steps =
		STEPS(step_advise("install a newer release of %s, or use a kernel with 4 KiB pages",
	                          owner ? owner->name : path_name(path)));
	finding->fault = (struct fault){ FAULT_OF_ID, FINDING_ID };
}

void check_page_size(struct examination *exam)
{
	struct strlist paths = { 0 };

	for_each (struct load, load, exam->process->loads)
		if (travels_to_target(load))
			list_add(&paths, load->lookup.path);

	const char *path = first_misaligned(exam->inventory, paths);

	if (path)
		explain_fault(exam_report(exam, FINDING_ID, SEVERITY_ERROR, "%s",
		                          fault_text(exam->inventory, path)),
		              exam->inventory, path);
}

void rule_stack_fits_pages(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	const char *path =
		stack ? first_misaligned(diagnosis->inventory, stack_libraries(stack)) : NULL;

	if (path)
		explain_fault(finding_add(&diagnosis->findings, FINDING_ID, SEVERITY_ERROR,
		                          "a program %s", fault_text(diagnosis->inventory, path)),
		              diagnosis->inventory, path);
}
