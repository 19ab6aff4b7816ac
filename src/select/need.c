#include "select/need.h"

#include "base/path.h"

const char *need_objection(struct machine *machine, const struct need *need,
                           const struct cudnn *cudnn)
{
	if (!version_matches(cudnn->install.version, need->cudnn))
		return str_fmt("%s compiles only against cuDNN %s", need->consumer, need->cudnn);
	if (cudnn->install.ability < ABILITY_BUILD_C)
		return str_fmt("%s needs its headers", need->consumer);
	if (!fs_same(machine, path_join(cudnn->install.lib_dirs.items[0], "libcudnn.so"),
	             cudnn->library->path))
		return str_fmt("%s needs a link called libcudnn.so beside it", need->consumer);
	return NULL;
}
