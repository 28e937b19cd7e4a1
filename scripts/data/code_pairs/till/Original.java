public class Original {
    static int[] coins = {200, 100, 50, 20, 10, 5, 2, 1};
    static int[] stock = {2, 3, 4, 10, 10, 10, 20, 20};

    // Hands out the biggest coins first and says what is still owed.
    static int payOut(int owed) {
        for (int slot = 0; slot < 8 && owed > 0; slot++) {
            int given = owed / coins[slot];
            if (given > stock[slot]) given = stock[slot];
            if (given == 0) continue;
            stock[slot] -= given;
            owed -= given * coins[slot];
            System.out.println(given + " x " + coins[slot] + "c");
        }
        return owed;
    }

    public static void main(String[] args) {
        int price = Integer.parseInt(args[0]), paid = Integer.parseInt(args[1]);
        if (paid < price) System.out.println("Not enough money");
        else if (payOut(paid - price) > 0) System.out.println("Sorry, the till has run dry");
    }
}
