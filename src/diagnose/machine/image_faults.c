#include "diagnose/machine/image_faults.h"

struct finding_list diagnose_image_config(const struct image *image, const struct target *node)
{
	struct finding_list findings = { 0 };
	/* People often check an image on one machine for another. */
	bool is_meant = node->is_reported || (node->gpus.count && !node->gpus_are_given);

	if (*image->os && !str_eq(image->os, "linux"))
		finding_add(&findings, "image-cannot-start", SEVERITY_ERROR,
		            "the image is for %s, and not for Linux", image->os);
	else if (*image->processor && !str_eq(image->processor, node->processor))
		finding_add(&findings, "image-cannot-start",
		            is_meant ? SEVERITY_ERROR : SEVERITY_WARNING,
		            "the image is for %s processors, and %s has %s", image->processor,
		            node->is_reported ? "the target" : "this machine", node->processor);
	for_each (struct finding, finding, findings)
		finding->steps =
			STEPS(step_advise("build it with --platform linux/%s", node->processor));
	return findings;
}

struct finding_list diagnose_entry_point(const struct image *image, const struct entry_point *entry)
{
	struct finding_list findings = { 0 };

	/* A volume may bring the program, as with a checkout that is mounted on the working folder.
	 */
	if (entry->missing)
		finding_add(&findings, "image-cannot-start", SEVERITY_WARNING,
		            "the image starts %s, but has no such program that %s may run",
		            entry->missing, *image->user ? image->user : "root")
			->steps = STEPS(step_advise("mount that program, or correct ENTRYPOINT, "
		                                    "CMD, PATH or USER in the Dockerfile"));
	return findings;
}
