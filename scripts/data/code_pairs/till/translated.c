#include <stdio.h>
#include <stdlib.h>

int value[] = {200, 100, 50, 20, 10, 5, 2, 1};
int left[] = {2, 3, 4, 10, 10, 10, 20, 20};

int main(int argc, char **argv) {
    int cost = atoi(argv[1]), cash = atoi(argv[2]);
    if (cash < cost) {
        printf("Not enough money\n");
        return 1;
    }
    int due = cash - cost;
    int i = 0;
    while (i < 8 && due > 0) {
        int n = due / value[i];
        if (n > left[i]) n = left[i];
        if (n != 0) {
            left[i] -= n;
            due -= n * value[i];
            printf("%d x %dc\n", n, value[i]);
        }
        i++;
    }
    if (due > 0) printf("Sorry, the till has run dry\n");
    return 0;
}
