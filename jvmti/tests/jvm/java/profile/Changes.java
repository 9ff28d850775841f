/** Swaps Target between the class files args[0] and args[1], while another thread looks it up. */
public class Changes {
    public static void main(String[] args) {
        Runnable nothing = () -> {};
        Target.run("where", nothing);
        Target.run("where", () -> Order.give("redefine " + args[1]));
        Target.run("where", nothing);
        Order.give("redefine " + args[2]);
        Target.run("where", nothing);

        Thread looker = new Thread(() -> { while (true) Target.run("look", nothing); });
        looker.setDaemon(true);
        looker.start();
        for (int i = 0; i < 20; i++) {
            Order.give("retransform " + args[i % 2]);
            Target.run("where", nothing);
        }
    }
}
