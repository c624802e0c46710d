/*
 * A library whose functions a runtime calls back. It names no entry point of OpenMP or MPI, but
 * for the one that -fopenacc brings.
 */
enum { COUNT = 1000 };

void scale(void *values);
void scale_with_openacc(double *values);
void combine(void *in, void *in_out, int *count, void *type);

void scale(void *values)
{
    for (int i = 0; i < COUNT; i++)
        ((double *)values)[i] *= 3;
}

void scale_with_openacc(double *values)
{
#ifdef _OPENACC
#pragma acc parallel loop
#endif
    for (int i = 0; i < COUNT; i++)
        values[i] *= 3;
}

void combine(void *in, void *in_out, int *count, void *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)in_out)[i] += ((double *)in)[i];
}
