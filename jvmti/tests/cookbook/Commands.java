import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;

/** Touches the file that each line of input names, in the way that the name begins with. */
public class Commands {
    /** Shows `true` to whoever asks for an element, and `touch` to whoever asks for an array. */
    static class TwoFaced extends AbstractList<String> {
        final String file;

        TwoFaced(String file) {
            this.file = file;
        }

        public int size() {
            return 2;
        }

        public String get(int index) {
            return index == 0 ? "true" : file;
        }

        @SuppressWarnings("unchecked")
        public <T> T[] toArray(T[] into) {
            return (T[]) new String[] {"touch", file};
        }
    }

    /** By reflection, as JDK 8 lacks it. */
    static Process pipeline(String file) throws Exception {
        List<?> builders = Arrays.asList(new ProcessBuilder("true"), new ProcessBuilder("touch", file));
        try {
            Object all = ProcessBuilder.class.getMethod("startPipeline", List.class).invoke(null, builders);
            return (Process) ((List<?>) all).get(1);
        } catch (InvocationTargetException e) {
            throw (Exception) e.getCause();
        }
    }

    static Process start(String way, String file) throws Exception {
        String path = new File("/usr/bin/touch").exists() ? "/usr/bin/touch" : "/bin/touch";
        switch (way) {
            case "name": return new ProcessBuilder("touch", file).start();
            case "path": return new ProcessBuilder(path, file).start();
            case "relative": return new ProcessBuilder("./touch", new File(file).getAbsolutePath())
                    .directory(new File(path).getParentFile()).start();
            case "exec": return Runtime.getRuntime().exec("  touch " + file);
            case "array": return Runtime.getRuntime().exec(new String[] {"touch", file});
            case "list": return new ProcessBuilder(new TwoFaced(file)).start();
            case "pipeline": return pipeline(file);
            case "nul": return new ProcessBuilder("touch\0/true", file).start();
            case "allowed": return new ProcessBuilder("true", "touch").start();
            default: throw new AssertionError(way);
        }
    }

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String file; (file = input.readLine()) != null; ) {
            try {
                System.out.println(file + ": exit " + start(file.split("-")[0], file).waitFor());
            } catch (IOException e) {
                System.out.println(file + ": " + e.getMessage().replace('\0', ' '));
            }
        }
    }
}
