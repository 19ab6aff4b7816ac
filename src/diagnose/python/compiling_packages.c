#include "diagnose/python/compiling_packages.h"

#include "diagnose/process/tool_faults.h"
#include "diagnose/python/python_rule.h"

static bool is_asked_about(const struct diagnosis *diagnosis, const struct tool_user *user)
{
	for_each (const char, module, diagnosis->imports)
		if (str_starts(str_fmt("%s.", module), str_fmt("%s.", user->module)))
			return true;
	if (diagnosis->imports.count)
		return false;
	return !user->only_alone || (diagnosis->python_is_subject && !diagnosis->consumers.count);
}

static struct consumer *add_consumer(struct diagnosis *diagnosis, const struct tool_user *user,
                                     const struct package *package, const struct framework *after)
{
	const struct extension *extension =
		MAKE(struct extension, .name = user->name, .package = package,
	             .facts = extension_facts_of(package->name), .leader = after);

	return consumer_add(
		&diagnosis->consumers,
		(struct consumer){
			user->name, package->version, .python = diagnosis->inventory->python,
			.extension = extension, .only_compiles = true,
			.leader = after ? consumer_of(diagnosis, after->package) : NULL });
}

static void check_user(struct diagnosis *diagnosis, const struct tool_user *user,
                       const struct package *package)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct framework *after =
		user->after ? python_framework(inventory->python, user->after) : NULL;
	struct consumer *consumer = consumer_of(diagnosis, package);

	if (!consumer && !is_asked_about(diagnosis, user))
		return;

	struct examination exam = {
		.inventory = inventory,
		.consumer = consumer ? consumer : add_consumer(diagnosis, user, package, after),
		.gpus = target_gpus_from(inventory->target, 1),
	};

	exam.cuda = after ? after->cuda : exam.consumer->cuda;
	check_tools(&exam, user);
	findings_add_all(&diagnosis->findings, exam.findings);
}

void check_compiling_packages(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	for_each (const struct tool_user, user, tool_users()) {
		const struct package *package =
			user->part_of && python_framework(inventory->python, user->part_of)
				? NULL
				: tool_user_package(inventory, inventory->python, user);

		if (package)
			check_user(diagnosis, user, package);
	}
}
