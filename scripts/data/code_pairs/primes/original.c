#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int limit = atoi(argv[1]);
    char *crossed = calloc(limit + 1, 1);
    int found = 0, previous = 2, widest = 0, twins = 0;
    for (int candidate = 2; candidate <= limit; candidate++) {
        if (crossed[candidate]) continue;
        found++;
        /* keep an eye on the gaps as we go */
        if (candidate - previous > widest) widest = candidate - previous;
        if (candidate - previous == 2) twins++;
        previous = candidate;
        for (int multiple = 2 * candidate; multiple <= limit; multiple += candidate)
            crossed[multiple] = 1;
    }
    printf("Primes: %d\nTwin pairs: %d\nWidest gap: %d\n", found, twins, widest);
    free(crossed);
    return 0;
}
