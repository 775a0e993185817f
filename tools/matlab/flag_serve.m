function flag_serve()
  % Runs the user's function once for each request, until there are no more.
  global flag_run
  crash_dumps_octave_core(false);
  warning('off', 'all');
  for file = glob('shared/*.m')'
    [~, name] = fileparts(file{1});
    if exist(name, 'builtin') || exist(name, 'file')
      unlink(file{1});
    end
  end
  addpath([pwd '/own'], [pwd '/shared']);
  requests = fopen('/dev/fd/3', 'r');
  flag_run.events = fopen('/dev/fd/4', 'w');

  % A line with no semicolon prints in every iteration, so only the first run is shown.
  run_once(receive(requests));
  while true
    request = receive(requests);
    evalc('run_once(request)');
  end
end

function message = receive(file)
  count = fread(file, 1, 'double');
  if isempty(count)
    % An orderly exit prints an error if the working folder has gone.
    kill(getpid(), SIG().KILL);
  end
  numbers = fread(file, count, 'double');
  message = {};
  while ~isempty(numbers)
    count = numbers(1) * numbers(2);
    message{end + 1} = reshape(numbers(3:count + 2) + 1i * numbers(count + 3:2 * count + 2), numbers(1), numbers(2));
    numbers(1:2 * count + 2) = [];
  end
end

function run_once(request)
  global flag_run
  [watched, type, results, flag_run.steps_left] = request{1:4};
  flag_run.watched = ostrsplit(char(watched), ' ', true);
  flag_run.depth = Inf;
  flag_run.place = [];
  inputs = cellfun(char(type), request(5:end), 'UniformOutput', false);
  try
    outputs = cell(1, results);
    [outputs{:}] = flag_loop(inputs{:});
    flag_send('results', outputs{:});
  catch failure
    frames = failure.stack(is_users({failure.stack.file}) & [failure.stack.line] > 0);
    frames = [frames(:); struct('file', '', 'name', '', 'line', 0, 'column', 0)];
    flag_send('error', regexprep(failure.message, '^flag_loop: ', ''), frames(1).file, frames(1).line);
  end
  fflush(stdout);
end

function answer = is_users(files)
  answer = ~cellfun('isempty', regexp(files, '/(own|shared)/[^/]*$', 'once'));
end
