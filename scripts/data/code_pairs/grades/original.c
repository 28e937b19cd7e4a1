#include <stdio.h>

int main(void) {
    int marks[200], bands[5] = {0}, n = 0, sum = 0, best = -1, worst = 101;
    while (n < 200 && scanf("%d", &marks[n]) == 1) n++;
    for (int i = 0; i < n; i++) {
        sum += marks[i];
        if (marks[i] > best) best = marks[i];
        if (marks[i] < worst) worst = marks[i];
        // everything under sixty lands in the bottom band
        int band = marks[i] < 60 ? 0 : (marks[i] - 50) / 10;
        if (band > 4) band = 4;
        bands[band]++;
    }
    printf("Average %.1f, highest %d, lowest %d\n", (double) sum / n, best, worst);
    for (int band = 4; band >= 0; band--) {
        printf("%c ", "FDCBA"[band]);
        for (int star = 0; star < bands[band]; star++) printf("*");
        printf("\n");
    }
    return 0;
}
