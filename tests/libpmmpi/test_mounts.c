/* Which mounts let a free lock prove that a job on another node is dead. */
#include "harness.h"

#include "log/lock/file_locks.h"

#define MOUNT "36 25 0:44 / /scratch rw,relatime shared:1 - "

TEST(only_cluster_wide_locks_are_trusted)
{
    assert_true(mount_shares_locks(MOUNT "lustre mds:/fs rw,checksum,flock,lazystatfs\n"));
    assert_true(mount_shares_locks(MOUNT "nfs4 server:/home rw,vers=4.2,local_lock=none\n"));
    assert_true(mount_shares_locks(MOUNT "gpfs scratch rw\n"));
    assert_false(mount_shares_locks(MOUNT "lustre mds:/fs rw,checksum,localflock\n"));
    assert_false(mount_shares_locks(MOUNT "nfs server:/home rw,vers=3,nolock,local_lock=all\n"));
    assert_false(mount_shares_locks(MOUNT "nfs server:/home rw,vers=3,local_lock=posix\n"));
    assert_false(mount_shares_locks(MOUNT "fuse.sshfs server:/nfs rw\n"));
    assert_false(mount_shares_locks("36 25 8:1 / /mnt/lustre rw - ext4 /dev/sda1 rw\n"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_cluster_wide_locks_are_trusted),
    };
    return RUN_TESTS(tests, argc, argv);
}
