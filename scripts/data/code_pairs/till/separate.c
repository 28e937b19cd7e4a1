#include <stdio.h>
#include <stdlib.h>

struct tray { int cents, count; };

int main(int argc, char **argv) {
    struct tray till[] = {{200, 2}, {100, 3}, {50, 4}, {20, 10}, {10, 10}, {5, 10}, {2, 20}, {1, 20}, {0, 0}};
    int change = atoi(argv[2]) - atoi(argv[1]);
    if (change < 0) {
        puts("Not enough money");
        return 1;
    }
    for (struct tray *t = till; t->cents; t++) {
        int before = t->count;
        while (t->count && change >= t->cents) {
            change -= t->cents;
            t->count--;
        }
        if (before != t->count) printf("%d x %dc\n", before - t->count, t->cents);
    }
    if (change) puts("Out of change");
    return 0;
}
