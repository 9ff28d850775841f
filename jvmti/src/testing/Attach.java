import com.sun.tools.attach.VirtualMachine;
import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Acts on a running JVM through the Attach API: `Attach load PID` or `Attach dump PID`. */
class Attach {
    public static void main(String[] args) throws Exception {
        VirtualMachine vm = VirtualMachine.attach(args[1]);
        if (args[0].equals("dump")) {
            vm.getClass().getMethod("localDataDump").invoke(vm);
            return;
        }
        // Arguments would be decoded by the locale, so the text comes on standard input.
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        String library = in.readLine();
        StringBuilder options = new StringBuilder();
        for (int c; (c = in.read()) != -1; ) {
            options.append((char) c);
        }
        options.setLength(options.length() - 1);
        try {
            vm.loadAgentPath(library, options.length() == 0 ? null : options.toString());
        } catch (Exception refused) {
            System.out.println(refused);
            System.exit(3);
        }
    }
}
