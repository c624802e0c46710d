/* A program for a profile, with one loop of known flops. */
enum { LENGTH = 1000, ROUNDS = 20000 };

static volatile double values[LENGTH];

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < LENGTH; i++)
            values[i] += 0.5;
    return 0;
}
