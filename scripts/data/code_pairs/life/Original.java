public class Original {
    static final int SIDE = 12;
    static int[][] board = new int[SIDE][SIDE], next = new int[SIDE][SIDE];

    static int around(int row, int col) {
        int alive = -board[row][col]; // the loop counts the cell itself
        for (int dr = SIDE - 1; dr <= SIDE + 1; dr++)
            for (int dc = SIDE - 1; dc <= SIDE + 1; dc++)
                alive += board[(row + dr) % SIDE][(col + dc) % SIDE];
        return alive;
    }

    public static void main(String[] args) {
        board[0][1] = board[1][2] = board[2][0] = board[2][1] = board[2][2] = 1;
        for (int turn = 1; turn <= 20; turn++) {
            System.out.println("Generation " + turn);
            for (int cell = 0; cell < SIDE * SIDE; cell++) {
                int row = cell / SIDE, col = cell % SIDE, alive = around(row, col);
                next[row][col] = alive == 3 || alive + board[row][col] == 3 ? 1 : 0;
                System.out.print(next[row][col] == 1 ? "#" : ".");
                if (col == SIDE - 1) System.out.println();
            }
            for (int row = 0; row < SIDE; row++) board[row] = next[row].clone();
        }
    }
}
