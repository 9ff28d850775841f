import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Answers each line of input. The line "gc" collects garbage. */
public class App {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("gc")) System.gc();
            System.out.println("did ".concat(line));
        }
    }
}
