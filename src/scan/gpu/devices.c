#include "scan/gpu/devices.h"

#include <errno.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "catalog/gpus.h"
#include "scan/gpu/driver.h"

#define CONTROL_NODE "/dev/nvidiactl"
#define UNNAMED "NVIDIA GPU"
#define PCI_DEVICES "/sys/bus/pci/devices"

const char *gpu_access_name(enum gpu_access access)
{
	static const char *const names[] = {
		[GPU_VISIBLE] = "visible",         [GPU_MASKED] = "masked",
		[GPU_NOT_GRANTED] = "not-granted", [GPU_DENIED] = "denied",
		[GPU_FORBIDDEN] = "forbidden",     [GPU_NOT_OFFERED] = "not-offered",
		[GPU_REVOKED] = "revoked",
	};

	return names[access];
}

static struct strlist gpu_nodes(struct machine *machine)
{
	struct strlist nodes = { 0 };

	for_each (const char, name, fs_list(machine, "/dev", "nvidia")->names)
		if (str_to_int(name + strlen("nvidia")) >= 0)
			list_add(&nodes, path_join("/dev", name));
	return nodes;
}

bool has_gpu_devices(const struct inventory *inventory)
{
	struct machine *machine = inventory->machine;

	return fs_exists(machine, "/dev/dxg") || fs_exists(machine, "/dev/nvmap") ||
	       (fs_exists(machine, CONTROL_NODE) && gpu_nodes(machine).count) ||
	       fs_exists(machine, "/dev/nvidia0");
}

static const char *pci_attribute(struct machine *machine, const char *bus_id, const char *name)
{
	return strlist_first(fs_read_lines(machine, str_fmt(PCI_DEVICES "/%s/%s", bus_id, name)));
}

const char *gpu_on_bus(struct machine *machine)
{
	for_each (const char, bus_id, fs_list(machine, PCI_DEVICES, "")->names)
		if (str_eq(pci_attribute(machine, bus_id, "vendor"), "0x10de") &&
		    gpu_pci_id_to_sm(pci_attribute(machine, bus_id, "device")) &&
		    str_starts(pci_attribute(machine, bus_id, "class"), "0x03") &&
		    !str_ends(fs_real(machine, str_fmt(PCI_DEVICES "/%s/driver", bus_id)),
		              "/vfio-pci"))
			return bus_id;
	return NULL;
}

static enum gpu_access access_through(struct machine *machine, const char *node)
{
	switch (fs_device_access(machine, node)) {
	case ENOENT:
		return GPU_NOT_GRANTED;
	case EPERM:
		return GPU_DENIED;
	case EACCES:
		return GPU_FORBIDDEN;
	default:
		return GPU_VISIBLE;
	}
}

/* A scheduler denies single GPUs, but not the control node. Apptainer has the host's /dev. */
static bool is_cut_off(const struct inventory *inventory)
{
	return access_through(inventory->machine, CONTROL_NODE) == GPU_DENIED &&
	       platform_enclosure(inventory->platform) == ENCLOSURE_CONTAINER &&
	       !platform_is_apptainer(inventory->platform);
}

/* A host makes its nodes when they are first used; a container has only those that it was given. */
static enum gpu_access access_to(const struct inventory *inventory, const struct driver *driver,
                                 const char *node)
{
	if (driver->use == DRIVER_OF_HOST)
		return GPU_NOT_GRANTED;
	if (!node || !has_gpu_devices(inventory))
		return GPU_VISIBLE;

	enum gpu_access access = access_through(inventory->machine, node);

	if (access == GPU_NOT_GRANTED && platform_enclosure(inventory->platform) == ENCLOSURE_HOST)
		return GPU_VISIBLE;
	return access == GPU_DENIED && is_cut_off(inventory) ? GPU_REVOKED : access;
}

static const char *field_value(struct strlist lines, const char *key)
{
	for_each (const char, line, lines)
		if (str_starts(line, key))
			return str_trim(line + strlen(key));
	return NULL;
}

static struct gpu *read_gpu(const struct inventory *inventory, const struct driver *driver,
                            const char *path)
{
	struct strlist lines = fs_read_lines(inventory->machine, path);
	const char *minor = field_value(lines, "Device Minor:");
	const char *uuid = field_value(lines, "GPU UUID:");
	const char *model = field_value(lines, "Model:");
	struct gpu *gpu = NEW(struct gpu);

	gpu->name = model && !str_eq(model, "Unknown") ? model : UNNAMED;
	gpu->uuid = str_has(uuid, "?") ? NULL : uuid;
	gpu->bus_id = path_name(path_dir(path));
	gpu->node = minor ? str_fmt("/dev/nvidia%s", minor) : NULL;
	gpu->sm = gpu_pci_id_to_sm(pci_attribute(inventory->machine, gpu->bus_id, "device"));
	if (!gpu->sm)
		gpu->sm = gpu_name_to_sm(gpu->name, NULL);
	gpu->access = str_eq(field_value(lines, "GPU Excluded:"), "Yes")
	                      ? GPU_NOT_OFFERED
	                      : access_to(inventory, driver, gpu->node);
	return gpu;
}

static struct strlist device_tree_texts(struct machine *machine, const char *name)
{
	return fs_read_strings(machine, path_join("/proc/device-tree", name), KIB);
}

/* Jetson, WSL, gVisor and LXD list no GPUs in /proc. Their nodes show that there are some. */
static void add_unlisted(struct inventory *inventory, const struct driver *driver)
{
	struct machine *machine = inventory->machine;

	if (inventory->platform->is_jetson) {
		const char *model = strlist_first(device_tree_texts(machine, "model"));
		int sm = gpu_tegra_to_sm(
			device_tree_texts(machine, "compatible"),
			fs_read_text(machine, "/etc/nv_tegra_release", MAX_TEXT_FILE));

		list_add(&inventory->gpus, MAKE(struct gpu, str_or(model, "Jetson"), .sm = sm));
	} else if (fs_exists(machine, "/dev/dxg")) {
		if (driver->library ? driver->kind != DRIVER_STUB
		                    : driver_installed_library(inventory) != NULL)
			list_add(&inventory->gpus, MAKE(struct gpu, .name = UNNAMED));
	} else if (has_gpu_devices(inventory)) {
		for_each (const char, node, gpu_nodes(machine))
			list_add(&inventory->gpus, MAKE(struct gpu, UNNAMED, .node = node,
			                                .access = access_through(machine, node)));
	}
}

/* A stable sort, which qsort() is not required to be. */
static void sort_gpus(struct gpu_list gpus,
                      bool (*is_before)(const struct gpu *a, const struct gpu *b))
{
	for (size_t next = 1; next < gpus.count; next++) {
		struct gpu *gpu = gpus.items[next];
		size_t at = next;

		for (; at && is_before(gpu, gpus.items[at - 1]); at--)
			gpus.items[at] = gpus.items[at - 1];
		gpus.items[at] = gpu;
	}
}

static bool has_lower_index(const struct gpu *a, const struct gpu *b)
{
	return a->index < b->index;
}

/* CUDA puts the fastest GPU first, by a rule of its own. This is a guess at that rule. */
static bool seems_faster(const struct gpu *a, const struct gpu *b)
{
	if (gpu_is_display_card(a->name) != gpu_is_display_card(b->name))
		return gpu_is_display_card(b->name);
	return a->sm > b->sm;
}

struct gpu_list gpus_with(struct gpu_list gpus, enum gpu_access access)
{
	struct gpu_list chosen = { 0 };

	for_each (struct gpu, gpu, gpus)
		if (gpu->access == access)
			list_add(&chosen, gpu);
	sort_gpus(chosen, has_lower_index);
	return chosen;
}

/* The number that an entry starts with, or -1. CUDA ignores what follows, so "0-3" is GPU 0. */
static long index_in(const char *entry)
{
	char *end;
	long index = strtol(str_or(entry, ""), &end, 10);

	return entry && end > entry ? index : -1;
}

static struct gpu *gpu_named_by(struct gpu_list gpus, const char *entry)
{
	long index = index_in(entry);
	struct gpu *match = NULL;

	if (index >= 0)
		return (size_t)index < gpus.count ? gpus.items[index] : NULL;
	for_each (struct gpu, gpu, gpus) {
		if (!str_starts(entry, "GPU-") || !str_starts(gpu->uuid, entry))
			continue;
		if (match)
			return NULL;
		match = gpu;
	}
	return match;
}

static void mask_all(struct gpu_list gpus)
{
	for_each (struct gpu, gpu, gpus)
		gpu->access = GPU_MASKED;
}

/* CUDA stops at the first entry that names no GPU, and refuses a list that names one twice. */
static void apply_mask(struct gpu_list ordered, struct strlist entries)
{
	int next = 0;

	mask_all(ordered);
	for_each (const char, entry, entries) {
		struct gpu *gpu = gpu_named_by(ordered, str_trim(entry));

		if (!gpu)
			return;
		if (gpu->access == GPU_VISIBLE) {
			mask_all(ordered);
			return;
		}
		gpu->access = GPU_VISIBLE;
		gpu->index = next++;
	}
}

static bool are_one_model(struct gpu_list gpus)
{
	for_each (struct gpu, gpu, gpus)
		if (!str_eq(gpu->name, gpus.items[0]->name) || gpu->sm != gpus.items[0]->sm)
			return false;
	return true;
}

/* An entry may name a GPU whose UUID the files do not show, or an instance inside one. */
static bool mask_needs_driver(const char *mask, struct gpu_list gpus)
{
	for_each (struct gpu, gpu, gpus)
		if (!gpu->uuid && str_has(mask, "GPU-"))
			return true;
	return str_has(mask, "MIG-");
}

/* Returns whether the files are enough to tell what the mask leaves. */
static bool number_gpus(struct inventory *inventory, bool are_listed)
{
	const char *mask = env_get_raw(inventory->machine, GPU_MASK);
	struct gpu_list granted = gpus_with(inventory->gpus, GPU_VISIBLE);
	bool is_bus_order = are_one_model(granted) ||
	                    str_eq(env_get(inventory->machine, GPU_ORDER), "PCI_BUS_ID");
	bool starts_with_index = index_in(mask) >= 0;

	if (!is_bus_order)
		sort_gpus(granted, seems_faster);
	for (size_t i = 0; i < granted.count; i++)
		granted.items[i]->index = (int)i;
	if (!mask)
		return true;
	/* Ignore a mask that the files cannot resolve. On WSL, no file tells the number of GPUs. */
	if (mask_needs_driver(mask, granted) ||
	    (starts_with_index && !are_listed && inventory->platform->is_wsl)) {
		inventory->gpus_are_guessed = !are_one_model(granted);
		return false;
	}
	apply_mask(granted, strlist_fields(mask, ","));
	inventory->gpus_are_guessed = starts_with_index && !is_bus_order &&
	                              gpus_with(granted, GPU_VISIBLE).count &&
	                              gpus_with(granted, GPU_MASKED).count;
	return is_bus_order || !starts_with_index;
}

static bool has_mig_instances(struct machine *machine)
{
	return fs_glob(machine, "/proc/driver/nvidia/capabilities", "gpu*/mig/gi*").count;
}

static bool is_earlier_on_bus(const struct gpu *a, const struct gpu *b)
{
	return strcmp(a->bus_id, b->bus_id) < 0;
}

bool gpus_read(struct inventory *inventory, const struct driver *driver)
{
	for_each (const char, path,
	          fs_glob(inventory->machine, "/proc/driver/nvidia/gpus", "*/information"))
		list_add(&inventory->gpus, read_gpu(inventory, driver, path));
	/* A listing reads digits as decimal numbers, and so puts bus 3b before bus 17. */
	sort_gpus(inventory->gpus, is_earlier_on_bus);

	bool are_listed = inventory->gpus.count;

	if (!are_listed && driver->use == DRIVER_IN_USE)
		add_unlisted(inventory, driver);

	bool is_clear = number_gpus(inventory, are_listed) && are_listed;

	for_each (struct gpu, gpu, gpus_with(inventory->gpus, GPU_VISIBLE))
		is_clear &= gpu->sm != 0;
	return is_clear && !has_mig_instances(inventory->machine);
}

struct strlist gpus_mask_for(struct gpu_list all, struct gpu_list kept)
{
	struct strlist uuids = { 0 };
	struct strlist positions = { 0 };
	int position = 0;

	for_each (struct gpu, gpu, all) {
		for_each (struct gpu, wanted, kept) {
			if (wanted != gpu)
				continue;
			strlist_add(&uuids, gpu->uuid);
			list_add(&positions, str_fmt("%d", position));
		}
		position += gpu->access == GPU_VISIBLE || gpu->access == GPU_MASKED;
	}
	/* Some frameworks take only numbers, but those need the list of /proc and a known order. */
	if (uuids.count == kept.count && !kept.items[0]->node)
		return STRLIST(str_fmt(GPU_MASK "=%s", strlist_join(uuids, ",")));
	return STRLIST(GPU_ORDER "=PCI_BUS_ID",
	               str_fmt(GPU_MASK "=%s", strlist_join(positions, ",")));
}
