import java.util.Scanner;

public class Separate {
    // Counting from March puts the leap day last.
    static int serial(Scanner input) {
        int year = input.nextInt();
        int month = input.nextInt();
        int day = input.nextInt();
        if (month < 3) {
            year -= 1;
            month += 12;
        }
        return 365 * year + year / 4 - year / 100 + year / 400 + (153 * (month - 3) + 2) / 5 + day;
    }

    public static void main(String[] args) {
        Scanner input = new Scanner(System.in);
        int days = Math.abs(serial(input) - serial(input));
        System.out.println("Days between the dates: " + days + " (" + days / 7 + " weeks)");
    }
}
