/*
 * Heat spreads through a plate. The program knows nothing of libroofline, and one of its loops
 * walks down the columns of an array that is stored by rows. -DBY_ROWS swaps that loop's order.
 *
 *   roofline-run --two-pass --keep before -- plate
 *   roofline-run --two-pass --keep after -- plate_by_rows
 *   roofline-report --compare before after
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 3000, STEPS = 15, HEATED_ROWS = 150 };

typedef double row[SIDE];

static double mean_around(row *plate, int i, int j)
{
    return 0.25 * (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1]);
}

static void diffuse(row *restrict next, row *restrict plate)
{
#ifdef BY_ROWS
    for (int i = 1; i < SIDE - 1; i++)
        for (int j = 1; j < SIDE - 1; j++)
            next[i][j] = mean_around(plate, i, j);
#else
    for (int j = 1; j < SIDE - 1; j++)
        for (int i = 1; i < SIDE - 1; i++)
            next[i][j] = mean_around(plate, i, j);
#endif
}

/* A reaction along one edge gives off heat, the faster the warmer it is. */
static void react(row *plate)
{
    for (int i = 1; i <= HEATED_ROWS; i++)
        for (int j = 1; j < SIDE - 1; j++)
            plate[i][j] += exp(-1 / (1 + plate[i][j]));
}

int main(void)
{
    row *plates = calloc(2L * SIDE, sizeof(row));
    if (!plates) {
        fputs("plate: there is too little memory\n", stderr);
        return EXIT_FAILURE;
    }
    row *plate = plates, *next = plates + SIDE;
    for (int step = 0; step < STEPS; step++) {
        react(plate);
        diffuse(next, plate);
        row *old = plate;
        plate = next;
        next = old;
    }
    printf("The heated edge has warmed by %.3f degrees.\n", plate[HEATED_ROWS / 2][SIDE / 2]);
    free(plates);
    return EXIT_SUCCESS;
}
