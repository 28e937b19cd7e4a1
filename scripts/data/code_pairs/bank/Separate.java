import java.util.Scanner;

public class Separate {
    public static void main(String[] args) {
        Scanner keyboard = new Scanner(System.in);
        double loan = keyboard.nextDouble();
        double rate = keyboard.nextDouble() / 100 / 12;
        int months = keyboard.nextInt();
        // annuity formula from the lecture
        double payment = rate > 0 ? loan * rate / (1 - Math.pow(1 + rate, -months)) : loan / months;
        double balance = loan;
        int month = 0;
        while (month < months) {
            month++;
            double interest = rate * balance;
            balance -= payment - interest;
            System.out.printf("Month %d: interest %.2f, balance %.2f%n", month, interest, Math.abs(balance));
        }
        System.out.printf("Total interest: %.2f%n", payment * months - loan);
    }
}
