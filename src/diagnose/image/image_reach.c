#include "diagnose/image/image_reach.h"

#include <limits.h>

#include "base/child.h"
#include "diagnose/image/container_driver.h"
#include "diagnose/image/image_faults.h"
#include "diagnose/machine/target_faults.h"
#include "diagnose/reach.h"
#include "remedy/fold.h"

enum {
	WORKS = 0,
	FAILS = 10, /* the child has printed the label of the first error's subject, and its message
	             */
	UNSURE,
};

struct survey {
	const struct image *image;
	const struct diagnosis *diagnosis;
	const struct target *target; /* that is being judged */

	/* What is in the image runs on any driver from some release on. These bound that, for `sm`.
	 */
	int sm;
	struct version works_from, fails_up_to;
	struct finding_list failure;
};

static int judge_contents(void *context)
{
	const struct survey *survey = context;
	struct finding_list findings = diagnose_again(survey->diagnosis, survey->target);
	const struct finding *error = findings_first_error(findings);

	if (!error)
		return findings_unexamined(findings) ? UNSURE : WORKS;
	printf("%s\n%s", error->subject ? error->subject->label : "the image", error->message);
	fflush(stdout);
	return FAILS;
}

/* Dozens of diagnoses would pile up in the pool, so each is made in a child. */
static struct finding_list contents_on(struct survey *survey)
{
	struct child_result result = child_run(&(struct child){
		.function = judge_contents, .seconds = INT_MAX, .context = survey });
	struct finding_list findings = { 0 };

	if (result.end == CHILD_EXITED && result.code == UNSURE)
		finding_unexamined(&findings, NULL, "not all of it was examined", "");
	else if (!child_succeeded(&result))
		finding_add(&findings, "image-cannot-start", SEVERITY_ERROR, "%s",
		            str_or(str_after(result.output, "\n"), child_end_text(&result)))
			->subject =
			MAKE(struct finding_subject, .label = str_until(result.output, "\n"));
	return findings;
}

static struct finding_list contents_by_bounds(struct survey *survey)
{
	const struct target *target = survey->target;
	struct version driver = version_parse(target->driver ? target->driver->version : NULL);
	int sm = target->gpus.count == 1 ? target->gpus.items[0]->sm : 0;

	if (sm != survey->sm || !driver.count)
		*survey = (struct survey){ survey->image, survey->diagnosis, target, .sm = sm };
	if (survey->works_from.count && version_compare(driver, survey->works_from) >= 0)
		return (struct finding_list){ 0 };
	if (survey->fails_up_to.count && version_compare(driver, survey->fails_up_to) <= 0)
		return survey->failure;

	struct finding_list findings = contents_on(survey);

	if (findings_first_error(findings)) {
		survey->fails_up_to = driver;
		survey->failure = findings;
	} else if (!findings.count) {
		survey->works_from = driver;
	}
	return findings;
}

static struct finding_list judge_on(const struct target *node, void *context)
{
	struct survey *survey = context;
	struct inventory *inventory = COPY(survey->diagnosis->inventory);
	struct diagnosis start = { .inventory = inventory,
		                   .findings = diagnose_image_config(survey->image, node) };

	survey->target = inventory->target = target_in_container(inventory, node);
	rule_target_driver(&start);

	struct finding_list findings = findings_fold(start.findings, survey->diagnosis->silenced);

	if (!findings_first_error(findings))
		findings_add_all(&findings, contents_by_bounds(survey));
	return findings;
}

struct strlist image_reach(const struct image *image, const struct diagnosis *diagnosis)
{
	struct reach_request request = {
		diagnosis->inventory->target->node, diagnosis->findings, .judge = judge_on,
		.context = MAKE(struct survey, image, .diagnosis = diagnosis), .is_image = true
	};

	for_each (struct consumer, consumer, diagnosis->consumers)
		request.has_verdict |= consumer->verdict == VERDICT_WORKS;
	return reach_of(&request);
}
