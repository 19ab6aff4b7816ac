#include "diagnose/image/image_require.h"

#include <limits.h>

#include "catalog/containers.h"
#include "diagnose/image/container_driver.h"
#include "remedy/advice.h"

/* In this order, "and" is the least of its parts, and "or" the greatest. */
enum standing {
	INVALID,
	UNMET,
	UNKNOWN,
	MET,
};

/* What the toolkit sees of one GPU. A version may be unknown. */
struct device {
	struct version cuda, driver, arch;
	const char *brand;
};

static enum standing compare(const char *comparison, int order)
{
	if (!str_matches(comparison, "=|!=|<|<=|>|>="))
		return INVALID;
	if (str_eq(comparison, "!="))
		return order ? MET : UNMET;
	return strchr(comparison, order < 0 ? '<' : order > 0 ? '>' : '=') ? MET : UNMET;
}

static enum standing judge_term(const char *term, const struct device *device)
{
	const char *key = str_lower(str_until(term, "<>=!"));
	const char *comparison = str_ndup(term + strlen(key), strspn(term + strlen(key), "<>=!"));
	const char *value = term + strlen(key) + strlen(comparison);
	struct version own = str_eq(key, "cuda")   ? device->cuda
	                     : str_eq(key, "arch") ? device->arch
	                                           : device->driver;

	if (str_eq(key, "brand") && *value && str_matches(comparison, "=|!="))
		return compare(comparison, !str_eq(str_lower(value), device->brand));
	if (!str_matches(key, "cuda|driver|arch") || !*value || value[strspn(value, "0123456789.")])
		return INVALID;

	enum standing standing = compare(comparison, version_compare(own, version_parse(value)));

	return own.count || standing == INVALID ? standing : UNKNOWN;
}

/* A space means "or", and a comma "and". The toolkit stops as soon as it knows, even before an
 * invalid term. */
static enum standing judge_text(const char *text, const struct device *device)
{
	struct strlist alternatives = strlist_split(text, " ");
	enum standing best = alternatives.count ? UNMET : MET;

	for_each (const char, alternative, alternatives) {
		enum standing all = MET;

		for_each (const char, term, strlist_split(alternative, ",")) {
			enum standing standing = all > UNMET ? judge_term(term, device) : all;

			all = standing < all ? standing : all;
		}
		if (all == MET || (all == INVALID && best == UNMET))
			return all;
		best = all > best ? all : best;
	}
	return best;
}

/* A bare branch stands for its newest release. The GPU may be NULL. */
static enum standing judge_gpu(const char *text, const struct target *node, const struct gpu *gpu)
{
	struct device device = { .driver = version_parse(node_driver_version(node)) };
	enum standing least = MET;
	enum standing most = INVALID;

	if (device.driver.count == 1)
		device.driver = (struct version){ { device.driver.part[0], INT_MAX }, 2 };
	if (node->driver)
		device.cuda = device.driver.count ? cuda_supported_by(node_driver_version(node))
		                                  : node->driver->cuda;
	if (gpu && gpu->sm)
		device.arch = (struct version){ { gpu->sm / 10, gpu->sm % 10 }, 2 };
	for_each (const struct gpu_class, class,
	          gpu_classes(gpu ? gpu->name : NULL, gpu ? gpu->sm : 0)) {
		for_each (const char, brand, class->brands) {
			device.brand = brand;

			enum standing standing = judge_text(text, &device);

			least = standing < least ? standing : least;
			most = standing > most ? standing : most;
		}
	}
	return least == most || most <= UNMET ? least : UNKNOWN;
}

/* Like the toolkit's own error, this quotes only the first alternative. */
static const char *abridged(const char *text)
{
	struct strlist alternatives = strlist_split(text, " ");

	return str_fmt("%.100s%s", alternatives.items[0],
	               alternatives.count > 1 ? " or one of its alternatives" : "");
}

static struct step_list steps_to_meet(const char *text, const struct target *node)
{
	struct version wanted = version_parse(str_skip(str_trim(text), "cuda>="));
	struct version supported = cuda_supported_by(node_driver_version(node));

	if (!supported.count || version_compare(wanted, supported) <= 0)
		return STEPS(
			step_advise("use a base image that is meant for %s", target_label(node)));
	return STEPS(step_advise("use a base image for CUDA %s or older", version_label(supported)),
	             step_as_alternative(step_update_driver_in_full(wanted)));
}

static void check_text(const char *variable, const char *text, const struct target *node,
                       struct finding_list *findings)
{
	enum standing standing = node->gpus.count ? MET : judge_gpu(text, node, NULL);

	for_each (struct gpu, gpu, node->gpus) {
		enum standing own = judge_gpu(text, node, gpu);

		standing = own < standing ? own : standing;
	}
	if (standing == MET || (standing == UNKNOWN && !(node->driver && node->gpus.count)))
		return;

	struct finding *finding = finding_add(
		findings, "image-requirement-unmet",
		standing == UNKNOWN ? SEVERITY_WARNING : SEVERITY_ERROR, "%s",
		standing == INVALID
			? str_fmt("the container toolkit cannot parse %s", variable)
			: str_fmt("the image requires %s, which %s %s not meet", abridged(text),
	                          target_label(node), standing == UNMET ? "does" : "may"));

	finding_show(finding,
	             "%s is enforced in the toolkit's legacy mode, and by enroot; CDI and "
	             "Apptainer ignore it",
	             variable);
	if (standing == UNKNOWN)
		finding_show(finding, "it depends on the GPU's brand, which nvidia-smi -q shows as "
		                      "Product Brand");
	finding->is_unexamined = standing == UNKNOWN;
	finding->steps = standing == INVALID ? STEPS(step_set_variable(variable, NULL))
	                                     : steps_to_meet(text, node);
}

/* The toolkit reads this as Go does. */
static bool is_true(const char *value)
{
	return str_matches(value, "1|t|T|true|True|TRUE");
}

void check_requirements(const struct image *image, const struct target *node,
                        struct finding_list *findings)
{
	struct version cuda =
		version_first(version_parse(image_variable(image, "CUDA_VERSION")), 2);
	struct map seen = { 0 };

	if (is_true(image_variable(image, "NVIDIA_DISABLE_REQUIRE")))
		return;
	for_each (const char, entry, image->environment) {
		const char *name = str_until(entry, "=");

		if (str_starts(name, "NVIDIA_REQUIRE_") &&
		    !str_starts(name, "NVIDIA_REQUIRE_JETPACK") && map_first_visit(&seen, name))
			check_text(name, str_or(str_after(entry, "="), ""), node, findings);
	}
	/* The toolkit takes such an image for an old one of NVIDIA's. */
	if (cuda.count && !*str_or(image_variable(image, "NVIDIA_REQUIRE_CUDA"), ""))
		check_text("CUDA_VERSION", str_fmt("cuda>=%d.%d", cuda.part[0], cuda.part[1]), node,
		           findings);
}
