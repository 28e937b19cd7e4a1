#include <stdio.h>
#include <string.h>
#define N 12

int grid[N][N], tmp[N][N];

int neighbours(int r, int c)
{
    int n = -grid[r][c]; /* the loop counts the cell itself */
    for (int a = N - 1; a <= N + 1; a++)
        for (int b = N - 1; b <= N + 1; b++)
            n += grid[(r + a) % N][(c + b) % N];
    return n;
}

int main(void)
{
    grid[0][1] = grid[1][2] = grid[2][0] = grid[2][1] = grid[2][2] = 1;
    for (int gen = 1; gen <= 20; gen++) {
        printf("Generation %d\n", gen);
        for (int k = 0; k < N * N; k++) {
            int r = k / N, c = k % N, n = neighbours(r, c);
            tmp[r][c] = n == 3 || n + grid[r][c] == 3 ? 1 : 0;
            printf(tmp[r][c] == 1 ? "#" : ".");
            if (c == N - 1) printf("\n");
        }
        memcpy(grid, tmp, sizeof grid);
    }
    return 0;
}
