#include "node_key.h"

#include "file_io.h"
#include "hash.h"
#include "setting.h"

#include <limits.h>
#include <stdlib.h>

uint64_t node_key_of_name(const struct settings *settings)
{
    char boot[64] = "";
    read_short_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    return hash_text(hash_text(HASH_START, boot), settings->node_name);
}

uint64_t node_key_of_tree(const struct settings *settings)
{
    char tree[PATH_MAX];
    const char *root = settings->request.sysfs_root;
    return hash_text(node_key_of_name(settings), realpath(root, tree) ? tree : root);
}

bool node_is_named(void)
{
    return setting_text("PMMPI_NODE_NAME") != NULL;
}
