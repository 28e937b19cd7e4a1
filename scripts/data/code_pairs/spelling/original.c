#include <stdio.h>
#include <string.h>

int cost[64][64];

/* Fewest insertions, deletions and swaps of one letter for another. */
int distance(const char *typed, const char *wanted) {
    int rows = strlen(typed), cols = strlen(wanted);
    for (int r = 0; r <= rows; r++) {
        for (int c = 0; c <= cols; c++) {
            if (r == 0 || c == 0) {
                cost[r][c] = r + c;
                continue;
            }
            int cheapest = cost[r - 1][c - 1] + (typed[r - 1] == wanted[c - 1] ? 0 : 1);
            if (cost[r - 1][c] + 1 < cheapest) cheapest = cost[r - 1][c] + 1;
            if (cost[r][c - 1] + 1 < cheapest) cheapest = cost[r][c - 1] + 1;
            cost[r][c] = cheapest;
        }
    }
    return cost[rows][cols];
}

int main(int argc, char **argv) {
    int pick = 2;
    for (int w = 3; w < argc; w++)
        if (distance(argv[1], argv[w]) < distance(argv[1], argv[pick])) pick = w;
    printf("Did you mean %s?\n", argv[pick]);
    return 0;
}
