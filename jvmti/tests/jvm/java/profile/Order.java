/** An order for the agent, which sees it being thrown. */
public class Order extends RuntimeException {
    final String text;

    Order(String text) {
        super(null, null, false, false);
        this.text = text;
    }

    public static void give(String text) {
        try {
            throw new Order(text);
        } catch (Order seen) {
            return;
        }
    }
}
