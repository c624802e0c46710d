/* Regions of several threads. This is built for libgomp and for LLVM's libomp. */
#include "counting.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

static void parallel_flops(int threads, unsigned long each)
{
#pragma omp parallel num_threads(threads)
    do_flops(each);
}

static void work_in_turns(void)
{
    do_flops(1);
    parallel_flops(4, 1000);
    do_flops(10);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 100; i++)
        do_flops(100);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 100; i++) {
#pragma omp task
        do_flops(1000);
    }
}

TEST(a_forced_region_counts_the_whole_team)
{
    omp_set_num_threads(4);
    for (int i = 0; i < 3; i++) {
        struct row row = count_forced(work_in_turns);
        assert_exact(row, 114011);
        assert_int_equal(row.threads, 4);
        parallel_flops(4, 777);
    }
}

static void work_as_four(void)
{
    parallel_flops(4, 1000);
}

TEST(a_sequential_region_counts_only_its_own_thread)
{
    omp_set_num_threads(4);
    assert_exact(count(work_as_four), 1000);
    assert_exact(count_forced(work_as_four), 4000);
    assert_exact(count(work_as_four), 1000);
}

TEST(each_thread_of_a_parallel_region_is_counted)
{
    init_exact();
    void *forced = roofline_sampling_start(1, 0, 0);
    for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(3)
        {
            do_flops(1);
            void *outer = roofline_sampling_start(0, 0, 0);
            do_flops(10 + omp_get_thread_num());
            void *inner = roofline_sampling_start(0, 0, 0);
#pragma omp for
            for (int j = 0; j < 10; j++)
                do_flops(100);
            roofline_sampling_stop(inner, "inner");
            roofline_sampling_stop(outer, "outer");
        }
        if (i == 49)
            roofline_sampling_stop(forced, "forced");
    }
    struct row *rows = finish_with_rows(201);
    assert_exact(rows[100], 50UL * 1036);
    for (int i = 0; i < 200; i++)
        assert_exact(rows[i + (i >= 100)], i % 2 ? 1033 : 1000);
}

static void change_team_size(void)
{
    for (int i = 0; i < 5; i++) {
        parallel_flops(2, 1);
        parallel_flops(6, 100);
    }
}

static void nest_teams(void)
{
#pragma omp parallel num_threads(2)
    parallel_flops(3, 1000);
}

TEST(workers_that_are_replaced_or_added_are_counted)
{
    omp_set_num_threads(4);
    omp_set_max_active_levels(2);
    assert_exact(count_forced(change_team_size), 3010);
    assert_exact(count_forced(change_team_size), 3010);
    assert_exact(count_forced(nest_teams), 6000);
}

static void *work_alone(void *unused)
{
    do_flops(500);
    return unused;
}

static void start_threads(void)
{
    for (int i = 0; i < 10; i++) {
        pthread_t threads[3];
        for (size_t j = 0; j < COUNT_OF(threads); j++)
            assert_int_equal(pthread_create(&threads[j], NULL, work_alone, NULL), 0);
        for (size_t j = 0; j < COUNT_OF(threads); j++)
            pthread_join(threads[j], NULL);
    }
}

TEST(threads_that_are_born_in_a_forced_region_are_counted)
{
    assert_exact(count_forced(start_threads), 15000);
    assert_exact(count(start_threads), 0);
}

static sem_t order, done;

static void *serve_orders(void *unused)
{
    while (sem_wait(&order) == 0) {
        do_flops(20 * 1000UL * 1000);
        sem_post(&done);
    }
    return unused;
}

static void use_pool(void)
{
    sem_post(&order);
    sem_wait(&done);
}

TEST(an_older_thread_makes_a_forced_region_partial_only_if_it_runs)
{
    pthread_t pool;
    sem_init(&order, 0, 0);
    sem_init(&done, 0, 0);
    assert_int_equal(pthread_create(&pool, NULL, serve_orders, NULL), 0);
    use_pool();
    sleep_ms(20);
    assert_exact(count_forced(work_as_four), 4000);
    assert_partial(count_forced(use_pool), "older than a forced region");
}

static void *serve_one_order_then_sample(void *unused)
{
    do_flops(50 * 1000UL * 1000);
    sem_post(&done);
    sem_wait(&order);
    do_flops(5 * 1000UL * 1000);
    roofline_sampling_stop(roofline_sampling_start(0, 0, 0), "own");
    sem_post(&done);
    sem_wait(&order);
    return unused;
}

TEST(an_older_thread_is_noticed_even_if_it_goes_on_to_a_region_of_its_own)
{
    pthread_t pool;
    sem_init(&order, 0, 0);
    sem_init(&done, 0, 0);
    init_exact();
    assert_int_equal(pthread_create(&pool, NULL, serve_one_order_then_sample, NULL), 0);
    sem_wait(&done);
    void *sample = roofline_sampling_start(1, 0, 0);
    use_pool();
    roofline_sampling_stop(sample, "forced");
    assert_partial(finish_with_rows(2)[1], "older than a forced region");
}

static void *work_until_cancelled(void *unused)
{
    do_flops(5 * 1000UL * 1000);
    sem_post(&done);
    sem_wait(&order);
    return unused;
}

static void cancel_a_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, work_until_cancelled, NULL), 0);
    sem_wait(&done);
    sleep_ms(100);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    sleep_ms(100);
}

TEST(a_cancelled_thread_makes_one_row_partial_for_its_own_reason)
{
    sem_init(&order, 0, 0);
    sem_init(&done, 0, 0);
    assert_partial(count_forced(cancel_a_thread), "was cancelled");
    assert_int_equal(times_said("older than a forced region"), 0);
    struct row next = count_forced(start_threads);
    assert_string_equal(next.type, "EXACT");
    assert_int_equal(next.flops, 15000);
}

static long imbalance_ms;

static void wait_for_one(void)
{
#pragma omp parallel
    {
        do_flops(100);
#pragma omp master
        sleep_ms(imbalance_ms);
#pragma omp barrier
#pragma omp critical
        do_flops(10);
    }
}

TEST(imbalance_changes_no_count)
{
    omp_set_num_threads(2);
    imbalance_ms = 1;
    count_forced(wait_for_one);
    struct row balanced = count_forced(wait_for_one);
    imbalance_ms = 201;
    struct row unbalanced = count_forced(wait_for_one);
    assert_exact(unbalanced, 220);
    assert_int_equal(unbalanced.bytes, balanced.bytes);
    assert_in_range(unbalanced.bytes, 1, 2000);
}

TEST(a_forced_regions_threads_are_shown_where_they_ran)
{
    pretend_topology("core:2 pu:1");
    omp_set_num_threads(2);
    int cpus[] = {usable_cpu(0), usable_cpu(1)};
    setenv("ROOFLINE_COUNTERS", "exact", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_CORE);
#pragma omp parallel
    move_to_cpu(cpus[omp_get_thread_num()]);
    void *sample = roofline_sampling_start(1, 0, 0);
#pragma omp parallel
    do_flops(100 + omp_get_thread_num());
    roofline_sampling_stop(sample, "");
    struct row *rows = finish_with_rows(2);
    assert_exact(rows[0], 100);
    assert_exact(rows[1], 101);
}

static void *move_and_work(void *cpu)
{
    move_to_cpu(*(const int *)cpu);
    return work_alone(NULL);
}

TEST(a_thread_that_is_bound_after_its_birth_is_shown_where_it_ran)
{
    pretend_topology("core:2 pu:1");
    omp_set_num_threads(1);
    int other_cpu = usable_cpu(1);
    setenv("ROOFLINE_COUNTERS", "exact", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_CORE);
    move_to_cpu(usable_cpu(0));
    void *sample = roofline_sampling_start(1, 0, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, move_and_work, &other_cpu), 0);
    pthread_join(thread, NULL);
    roofline_sampling_stop(sample, "");
    struct row *rows = finish_with_rows(2);
    assert_exact(rows[0], 0);
    assert_exact(rows[1], 500);
}

static pthread_barrier_t both;
static int other_is_forced;

static void overlap_with_other(int force_parallel, unsigned long each, const char *info)
{
    omp_set_num_threads(2);
    parallel_flops(2, 1);
    roofline_sampling_stop(roofline_sampling_start(1, 0, 0), "warm");
    pthread_barrier_wait(&both);
    void *sample = roofline_sampling_start(force_parallel, 0, 0);
    pthread_barrier_wait(&both);
    parallel_flops(force_parallel ? 2 : 1, each);
    pthread_barrier_wait(&both);
    roofline_sampling_stop(sample, info);
}

static void *be_the_other(void *unused)
{
    overlap_with_other(other_is_forced, 5000, "other");
    return unused;
}

TEST(a_forced_region_leaves_out_the_regions_of_another_thread)
{
    pthread_barrier_init(&both, NULL, 2);
    for (other_is_forced = 0; other_is_forced <= 1; other_is_forced++) {
        pthread_t other;
        init_exact();
        assert_int_equal(pthread_create(&other, NULL, be_the_other, NULL), 0);
        overlap_with_other(1, 100, "own");
        pthread_join(other, NULL);
        finish_with_rows(4);
        assert_int_equal(sum_rows(read_rows(TABLE), "own").flops, 200);
        assert_int_equal(sum_rows(read_rows(TABLE), "other").flops, other_is_forced ? 10000 : 5000);
    }
}

static void *force_own_region(void *flops)
{
    omp_set_num_threads(1);
    void *sample = roofline_sampling_start(1, 0, 0);
    pthread_barrier_wait(&both);
    do_flops(*(unsigned long *)flops);
    pthread_barrier_wait(&both);
    roofline_sampling_stop(sample, *(unsigned long *)flops == 10 ? "first" : "second");
    return NULL;
}

TEST(forced_regions_nest_across_threads)
{
    unsigned long flops[] = {10, 200};
    pthread_t threads[2];
    pthread_barrier_init(&both, NULL, 2);
    init_exact();
    void *sample = roofline_sampling_start(1, 0, 0);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, force_own_region, &flops[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    roofline_sampling_stop(sample, "outer");
    assert_exact(finish_with_rows(3)[2], 210);
    assert_int_equal(sum_rows(read_rows(TABLE), "first").flops, 10);
    assert_int_equal(sum_rows(read_rows(TABLE), "second").flops, 200);
}

static _Thread_local sigjmp_buf landing;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(landing, 1);
}

static void only_return(int number)
{
    (void)number;
}

static void signal_a_worker(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1 && sigsetjmp(landing, 1) == 0)
            raise(SIGUSR1);
        do_flops(100);
    }
}

TEST(a_handler_that_jumps_out_in_a_worker_makes_the_row_partial)
{
    omp_set_num_threads(2);
    signal(SIGUSR1, only_return);
    assert_exact(count_forced(signal_a_worker), 200);
    signal(SIGUSR1, jump_out);
    assert_partial(count_forced(signal_a_worker), "a signal handler jumped");
    signal(SIGUSR1, only_return);
    struct row next = count_forced(signal_a_worker);
    assert_string_equal(next.type, "EXACT");
    assert_int_equal(next.flops, 200);
}

static pthread_t sleeper;

static void *sleep_then_work(void *unused)
{
    if (sigsetjmp(landing, 1) == 0)
        for (sem_post(&done);;)
            pause();
    sem_post(&done);
    return serve_orders(unused);
}

static void start_sleeper(void)
{
    assert_int_equal(pthread_create(&sleeper, NULL, sleep_then_work, NULL), 0);
    sem_wait(&done);
    sleep_ms(100);
}

TEST(a_thread_that_jumps_out_between_two_regions_makes_the_second_partial)
{
    sem_init(&order, 0, 0);
    sem_init(&done, 0, 0);
    signal(SIGUSR1, jump_out);
    assert_exact(count_forced(start_sleeper), 0);
    pthread_kill(sleeper, SIGUSR1);
    sem_wait(&done);
    assert_partial(count_forced(use_pool), "older than a forced region");
}

static void *spin_then_work(void *unused)
{
    if (sigsetjmp(landing, 1) == 0) {
        sem_post(&done);
        omp_get_wtime();
        for (;;)
            continue;
    }
    sem_post(&done);
    return serve_orders(unused);
}

static void start_spinner(void)
{
    assert_int_equal(pthread_create(&sleeper, NULL, spin_then_work, NULL), 0);
    sem_wait(&done);
    sleep_ms(100);
}

TEST(so_does_one_that_was_running_after_a_call_of_a_runtime)
{
    sem_init(&order, 0, 0);
    sem_init(&done, 0, 0);
    signal(SIGUSR1, jump_out);
    count_forced(start_spinner);
    pthread_kill(sleeper, SIGUSR1);
    sem_wait(&done);
    assert_partial(count_forced(use_pool), "older than a forced region");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forced_region_counts_the_whole_team),
        cmocka_unit_test(a_sequential_region_counts_only_its_own_thread),
        cmocka_unit_test(each_thread_of_a_parallel_region_is_counted),
        cmocka_unit_test(workers_that_are_replaced_or_added_are_counted),
        cmocka_unit_test(threads_that_are_born_in_a_forced_region_are_counted),
        cmocka_unit_test(an_older_thread_makes_a_forced_region_partial_only_if_it_runs),
        cmocka_unit_test(imbalance_changes_no_count),
        cmocka_unit_test(a_forced_regions_threads_are_shown_where_they_ran),
        cmocka_unit_test(an_older_thread_is_noticed_even_if_it_goes_on_to_a_region_of_its_own),
        cmocka_unit_test(a_cancelled_thread_makes_one_row_partial_for_its_own_reason),
        cmocka_unit_test(a_thread_that_is_bound_after_its_birth_is_shown_where_it_ran),
        cmocka_unit_test(a_forced_region_leaves_out_the_regions_of_another_thread),
        cmocka_unit_test(forced_regions_nest_across_threads),
        cmocka_unit_test(a_handler_that_jumps_out_in_a_worker_makes_the_row_partial),
        cmocka_unit_test(a_thread_that_jumps_out_between_two_regions_makes_the_second_partial),
        cmocka_unit_test(so_does_one_that_was_running_after_a_call_of_a_runtime),
    };
    return RUN_TESTS(tests, argc, argv);
}
