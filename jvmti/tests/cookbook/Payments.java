import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Makes a round of 30 calls of each method, and another for each line of input. */
public class Payments {
    public static class Declined extends Exception {
        public Declined(String message) {
            super(message);
        }
    }

    static int ran;

    static void pay() {
        ran++;
    }

    static void refund() {
        ran++;
    }

    static native void audit();

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        do {
            List<String> failed = new ArrayList<>();
            Set<String> thrown = new TreeSet<>();
            ran = 0;
            for (int call = 1; call <= 30; call++) {
                for (String method : new String[] {"pay", "refund"}) {
                    try {
                        if (method.equals("pay")) pay();
                        else refund();
                    } catch (Exception e) {
                        failed.add(method + call);
                        thrown.add(e.toString());
                    }
                }
            }
            System.out.println("ran " + ran + " failed " + failed + " with " + thrown);
        } while (input.readLine() != null);
    }
}
