import com.sun.tools.attach.VirtualMachine;
import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * `Attach PID` acts on a running JVM through the Attach API, and answers each request with a line.
 * A request is a library, a line feed, options, a NUL and a line feed. With no library it asks for a
 * data dump. Requests come on standard input, because arguments would be decoded by the locale.
 */
class Attach {
    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String library; (library = in.readLine()) != null; in.readLine()) {
            StringBuilder options = new StringBuilder();
            for (int c; (c = in.read()) > 0; ) {
                options.append((char) c);
            }
            VirtualMachine vm = VirtualMachine.attach(args[0]);
            String refusal = "";
            if (library.isEmpty()) {
                vm.getClass().getMethod("localDataDump").invoke(vm);
            } else {
                try {
                    vm.loadAgentPath(library, options.length() == 0 ? null : options.toString());
                } catch (Exception refused) {
                    refusal = refused.toString().replaceAll("\\s+", " ");
                }
            }
            vm.detach();
            System.out.println("answer:" + refusal);
        }
    }
}
