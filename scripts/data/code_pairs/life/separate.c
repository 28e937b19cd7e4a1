#include <stdio.h>
#define SIZE 12

int main(void) {
    char world[SIZE][SIZE] = {{0, 1}, {0, 0, 1}, {1, 1, 1}};
    for (int generation = 1; generation <= 20; generation++) {
        int count[SIZE][SIZE] = {{0}};
        /* each live cell tells its neighbours */
        for (int y = 0; y < SIZE; y++)
            for (int x = 0; x < SIZE; x++)
                for (int d = 0; d < 9 && world[y][x]; d++)
                    if (d != 4) count[(y + d / 3 + 11) % SIZE][(x + d % 3 + 11) % SIZE]++;
        printf("Generation %d\n", generation);
        for (int y = 0; y < SIZE; y++) {
            for (int x = 0; x < SIZE; x++) {
                if (count[y][x] != 2) world[y][x] = count[y][x] == 3;
                putchar(world[y][x] ? '#' : '.');
            }
            putchar('\n');
        }
    }
    return 0;
}
