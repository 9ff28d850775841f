/** A program that is all start-up. */
public final class Hello {
    public static void main(String[] args) {
        System.out.println("done");
    }
}
