/* This comment precedes the package on purpose. */
package kit;

import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Scanner;

/** Prints what it was given, then obeys its standard input. */
public class Echo {
    public static void main(String[] args) throws Exception {
        System.out.println("java " + System.getProperty("java.specification.version"));
        System.out.println(String.join("|", args) + " " + System.getProperty("p") + " " + System.getenv("E"));
        Files.write(Paths.get("line.txt"), ("" + new Throwable().getStackTrace()[0].getLineNumber()).getBytes());
        System.err.println("ready");
        for (Scanner in = new Scanner(System.in); in.hasNextLine(); ) {
            String line = in.nextLine();
            if (line.equals("hang")) Thread.sleep(Long.MAX_VALUE);
            if (line.equals("exit")) System.exit(7);
            if (line.equals("fork")) new ProcessBuilder("sh", "-c", "echo child $$; exec sleep 600").inheritIO().start();
            System.out.println("got " + line);
        }
    }
}
