/*
 * A program with no MPI that names its phases. It counts the primes below 100 million.
 *
 *   pmmpi-run -- sieve
 */
#include <pmmpi/pm_mpi_lib.h>

#include <stdio.h>
#include <string.h>

enum { LIMIT = 100000000 };

static char is_prime[LIMIT];

int main(void)
{
    pm_mpi_phase("fill");
    memset(is_prime + 2, 1, LIMIT - 2);

    pm_mpi_phase("sieve");
    for (long n = 2; n * n < LIMIT; n++)
        for (long multiple = n * n; is_prime[n] && multiple < LIMIT; multiple += n)
            is_prime[multiple] = 0;

    pm_mpi_phase("count");
    long count = 0;
    for (long n = 0; n < LIMIT; n++)
        count += is_prime[n];
    pm_mpi_phase(NULL);

    printf("sieve: %ld primes\n", count);
    return 0;
}
